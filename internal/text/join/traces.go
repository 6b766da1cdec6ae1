package join

import "slices"

// StackTraces returns the rules that join the stack traces of some of java, python, go and ruby.
func StackTraces(languages []string) (rules []Rule) {
	add := func(language string, more ...Rule) {
		if slices.Contains(languages, language) {
			rules = append(rules, more...)
		}
	}
	add("python",
		Rule{start, `\ATraceback \(most recent call last\):\z`, "python"},
		Rule{"python", `\A[ \t]`, "python"},
		Rule{"python", `\A[\w.<>]+(?::|\z)`, "python_error"},
		Rule{"python_error", `\A\z`, "python_gap"},
		Rule{"python_gap", `\A(?:During handling of the above exception|The above exception was the direct cause)`, "python_chain"},
		Rule{"python_chain", `\A\z`, "python_chain"},
		Rule{"python_chain", `\ATraceback \(`, "python"})
	add("go",
		Rule{start, `\A(?:panic: |fatal error: |(?:[\d/:.]+ ){0,2}http2?: panic serving )`, "go_reason"},
		Rule{"go_reason", `\A(?:\t|\[signal )`, "go_reason"},
		Rule{"go_reason, go_frames", `\A\z`, "go_gap"},
		Rule{"go_reason, go_gap", `\A(?:goroutine \d+ .*|runtime stack):\z`, "go_frames"},
		Rule{"go_frames", `\A(?:\t|created by |\S+\(.*\)\z|\.\.\..* elided)`, "go_frames"})
	add("ruby",
		Rule{start, "\\A[^\\s:]+:\\d+:in [`']", "ruby"},
		Rule{"ruby", `\A\s+(?:from \S+:\d+|\.\.\. \d+ levels)`, "ruby"})
	add("java", // last, since the first lines of the others may name an error too
		Rule{start, `(?:Exception|Error|Throwable)(?::|\z)`, "java"},
		Rule{"java", `\A(?:\s+at |\s*(?:Caused by|Suppressed): |\s*\.\.\. \d+ (?:more|common frames omitted))`, "java"})
	return rules
}

// fluentBitTraces returns rules that join the same lines as Fluent Bit's parser of that name, or nil.
// They end some traces earlier than StackTraces, which configs written for it may count on.
func fluentBitTraces(name string) []Rule {
	const dotted = `(?:[^\s.():]+\.)*[^\s.():]+`
	switch name {
	case "java":
		return []Rule{
			{start + ", nested", `.(?:Exception|Error|Throwable|V8 errors stack trace)[:\r\n]`, "message"},
			{"message", `^[ \t]*nested exception is:`, "nested"},
			{"message", `^[\r\n]*$`, "message"},
			{"message, frames", `^[ \t]+(?:(?:eval )?at |--- End of inner exception stack trace ---$)`, "frames"},
			{"message, frames", `^--- End of stack trace from previous location where exception was thrown ---$`, "frames"},
			{"message, frames", `^[ \t]*(?:Caused by|Suppressed):`, "message"},
			{"message, frames", `^[ \t]*.{3} \d+ (?:more|common frames omitted)`, "frames"},
		}
	case "python":
		return []Rule{
			{start, `^Traceback \(most recent call last\):$`, "frames"},
			{"frames", `^[ \t]+File `, "source"},
			{"source", `[^ \t]`, "frames"},
			{"frames", `^` + dotted + `:`, start},
		}
	case "go":
		return []Rule{
			{start, `\bpanic: `, "reason"},
			{start, `http: panic serving`, "gap"},
			{"reason, signal, call", `^$`, "gap"},
			{"reason", `^\[signal `, "signal"},
			{"gap", `^goroutine \d+ \[[^\]]+\]:$`, "call"},
			{"call", `^(?:created by |(?:[^\s.:]+\.)*[^\s.():]+\()`, "place"},
			{"place", `^\s`, "call"},
		}
	case "ruby":
		return []Rule{
			{start, `^.+:\d+:in\s`, "frames"},
			{"frames", `^\s+from\s.*:\d+:in\s`, "frames"},
		}
	}
	return nil
}
