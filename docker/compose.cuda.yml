# docker compose -f docker-compose.yml -f docker/compose.cuda.yml up --build --wait
services:
  earlyrisk:
    image: earlyrisk:cuda
    build:
      args:
        VARIANT: cuda
    environment:
      # Not `auto`, which would carry on with the processor if the GPU were out of reach.
      EARLYRISK_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
