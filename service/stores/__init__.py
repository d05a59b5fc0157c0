"""Two thin stores under one contract. Neither holds any rule of detection."""
