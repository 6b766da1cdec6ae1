package graph

import "github.com/sluice/sluice/plugin"

// The codes of the problems that only Sluice itself reports.
const (
	CodeCycle          plugin.Code = "cycle"
	CodeUnknownID      plugin.Code = "unknown-id"
	CodeDuplicateID    plugin.Code = "duplicate-id"
	CodeBadEdge        plugin.Code = "bad-edge"
	CodeShardEdge      plugin.Code = "shard-edge"
	CodeUnreachable    plugin.Code = "unreachable"
	CodeDeadEnd        plugin.Code = "dead-end"
	CodeUnknownPlugin  plugin.Code = "unknown-plugin"
	CodeUnknownOption  plugin.Code = "unknown-option"
	CodeUnsetVariable  plugin.Code = "unset-variable"
	CodeUnknownPattern plugin.Code = "unknown-pattern"
	CodeUnsetField     plugin.Code = "unset-field"
	CodeHiddenValue    plugin.Code = "hidden-value"
	CodeLeak           plugin.Code = "leak"
	CodeOrder          plugin.Code = "order"
	CodeRubyRuntime    plugin.Code = "ruby-runtime"
)
