"""All that depends on the kind of target. Each package here is a `TaskKind`."""
