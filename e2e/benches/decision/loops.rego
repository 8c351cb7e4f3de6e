# Finds a loop of declared dependencies through the request's release, and nothing else.
package loops

default found := false

found if {
	own := concat("/", [input.object.metadata.namespace, input.object.metadata.name])
	stored := {key: needs |
		some release in data.releases
		metadata := release.metadata
		key := concat("/", [metadata.namespace, metadata.name])
		needs := [concat("/", [object.get(other, "namespace", metadata.namespace), other.name]) |
			some other in release.spec.dependsOn
		]
	}
	first := [concat("/", [object.get(other, "namespace", input.object.metadata.namespace), other.name]) |
		some other in input.object.spec.dependsOn
	]
	some reached in graph.reachable(stored, first)
	own in stored[reached]
}
