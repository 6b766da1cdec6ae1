package http

// SendersWait reports whether a client's answer waits for its events.
func (in *input) SendersWait() bool { return in.opts.AnswerWhen == "safe" }
