"""Schemathesis against a real server: no 5xx, and every answer is as the OpenAPI document says.

For a long run: `CONTRACT_EXAMPLES=500 pytest -s tests/service/test_contract.py`
"""

import os
from collections import Counter, defaultdict
from urllib.parse import quote

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from earlyrisk.model.posts.classifier import Classifier
from tests.tiny import CALM, RISKY

EXAMPLES = int(os.environ.get("CONTRACT_EXAMPLES", "8"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
USERS = ["ann", "a/b %41}名"]


def real_values(client):
    """Make the users afresh, and give for each a value of every parameter that leads somewhere."""
    client.erase_cohort()
    client.send(
        {"user": user, "id": f"p{n}", "text": text, "date": "2024-03-01"}
        for user in USERS
        for n, text in enumerate([CALM, RISKY, ""])
    )
    shared = {"cohort": "default", "detector": "tiny", "seq": 2, "cursor": None, "post": "p1"}
    return [shared | {"user": each.user, "alert": each.id} for each in client.alerts().alerts]


def mix_in(case, real, keep):
    """Put real values in place of the generated ones, but for the one named `keep`."""
    real = real | {"id": real["alert" if "alerts" in case.path else "post"]}
    for name in (real.keys() - {keep}) & set(case.path_parameters or ()):
        case.path_parameters[name] = quote(str(real[name]), safe="")
    for name in (real.keys() - {keep}) & set(case.query or ()):
        case.query[name] = real[name]
    if isinstance(case.body, dict) and "user" in case.body and keep != "user":
        case.body["user"] = real["user"]


def test_generated_requests_get_documented_answers(serve, open_store, classifier_folder, cpu):
    served = serve(store=open_store(), classifier=Classifier.load(classifier_folder, cpu))
    api = schemathesis.openapi.from_dict(served.http.get("/openapi.json").json())
    statuses = defaultdict(Counter)

    def exercise(operation, mode, session):
        reals = real_values(served.client)

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=False))
        def run(case, chance):
            if chance.random() < 0.8:
                real = chance.choice(reals)
                mix_in(case, real, chance.choice([None] * 8 + [*real, "id"]))
            reply = case.call_and_validate(base_url=served.url, session=session, checks=CHECKS)
            statuses[operation.label][reply.status_code] += 1

        run()

    with requests.Session() as session:
        session.trust_env = False
        for operation in (each.ok() for each in api.get_all_operations()):
            exercise(operation, GenerationMode.POSITIVE, session)
            if (
                "parameters" in operation.definition.raw
                or "requestBody" in operation.definition.raw
            ):
                exercise(operation, GenerationMode.NEGATIVE, session)
    total = sum(statuses.values(), Counter())
    print(f"{total.total()} requests to {len(statuses)} operations: {sorted(total.items())}")
    assert [label for label, seen in statuses.items() if min(seen) >= 300] == []
