package waitknot_test

import data.waitknot

release := {
	"uid": "1",
	"operation": "CREATE",
	"kind": {"group": "helm.toolkit.fluxcd.io", "version": "v2", "kind": "HelmRelease"},
	"object": {"metadata": {"name": "web"}},
}

secret(operation, type) := {
	"operation": operation,
	"kind": {"group": "", "version": "v1", "kind": "Secret"},
	"object": {"type": type, "data": {"release": "confidential"}},
}

audited := object.union(release, {"uid": "", "operation": ""})

silent := "waitknot: allowed without a check, because its provider did not answer"

answer(value) := {"responses": [["key", value]], "errors": [], "status_code": 200, "system_error": ""}

refusal := answer({"allowed": false, "message": "a loop", "warnings": ["a race", "a gap"]})

failures := [
	{"responses": null, "errors": null, "status_code": 500, "system_error": "confidential"},
	{"responses": [], "errors": [["confidential", "confidential"]], "status_code": 200, "system_error": ""},
	{"responses": [], "errors": [], "status_code": 200, "system_error": ""},
	answer(null),
	answer("confidential"),
	answer({"allowed": "false", "message": "confidential"}),
]

respond(_) := input.response

messages(review, level, response) := found if {
	given := {"review": review, "parameters": {"provider": "waitknot", "level": level}, "response": response}
	found := {violation.msg | some violation in waitknot.violation with input as given with external_data as respond}
}

test_a_refusal_is_denied if messages(release, "deny", refusal) == {"a loop"}

test_a_cached_refusal_is_denied if messages(release, "deny", object.union(refusal, {"status_code": 0})) == {"a loop"}

test_each_warning_is_a_violation_at_level_warn if messages(release, "warn", refusal) == {"a race", "a gap"}

test_a_warning_is_not_denied if messages(release, "deny", answer({"allowed": true, "warnings": ["a race"]})) == set()

test_a_clean_review_has_no_violation if {
	every level in ["deny", "warn"] {
		messages(release, level, answer({"allowed": true, "message": null, "warnings": []})) == set()
	}
}

test_every_failure_allows if {
	every failure in failures {
		messages(release, "deny", failure) == set()
	}
}

test_every_failure_warns_in_fixed_words if {
	every failure in failures {
		messages(release, "warn", failure) == {silent}
	}
}

test_an_audit_reports_findings_but_not_failures if {
	messages(audited, "deny", refusal) == {"a loop"}
	every failure in failures {
		messages(audited, "warn", failure) == set()
		messages(object.remove(audited, ["operation"]), "warn", failure) == set()
	}
}

test_a_new_release_record_is_sent if messages(secret("CREATE", "helm.sh/release.v1"), "deny", refusal) == {"a loop"}

test_no_other_secret_is_sent if {
	every review in [secret("CREATE", "Opaque"), secret("UPDATE", "helm.sh/release.v1"), secret("", "helm.sh/release.v1")] {
		messages(review, "deny", refusal) == set()
		messages(review, "warn", refusal) == set()
	}
}

refuse_whole_review(request) := answer({"allowed": false, "message": request.provider}) if {
	[json.unmarshal(key) | some key in request.keys] == [release]
}

test_the_whole_review_goes_to_the_named_provider if {
	given := {"review": release, "parameters": {"provider": "other"}}
	waitknot.violation == {{"msg": "other"}} with input as given with external_data as refuse_whole_review
}

test_parameters_are_optional if {
	waitknot.violation == {{"msg": "waitknot"}} with input as {"review": release} with external_data as refuse_whole_review
}
