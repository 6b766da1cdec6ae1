package sluice

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Pipeline is a running pipeline. It is safe for concurrent use. It handles no signals, opens no
// API port and leaves the garbage collector alone, and a program may run any number of them.
type Pipeline struct {
	engine *engine.Pipeline
	done   chan struct{}
	err    error // valid once done is closed
}

// Start builds the pipeline, logs its warnings, and returns once its ports and stores are open. It
// does not wait for any destination. If the config is wrong, the error is a [*ConfigError]. After
// any error nothing is left running.
func Start(c Config) (*Pipeline, error) {
	built, problems := c.build()
	for _, p := range problems {
		if p.Severity == plugin.SeverityWarning {
			c.log().Warn(p.Message, "code", p.Code, "at", p.Pos.String(), "hint", p.Hint)
		}
	}
	if built == nil {
		return nil, &ConfigError{slices.DeleteFunc(problems, func(p plugin.Problem) bool { return p.Severity != plugin.SeverityError })}
	}
	if err := built.CheckStoredQueues(nil); err != nil {
		return nil, err
	}
	if err := built.Start(); err != nil {
		return nil, err
	}
	p := &Pipeline{engine: built, done: make(chan struct{})}
	watch := built.Watch(new(monitor.CPU))
	go func() {
		p.err = watch.Run()
		close(p.done)
	}()
	return p, nil
}

// Wait returns once the pipeline has ended: its inputs have ended and it has drained, or it was
// stopped. The error says that an input failed or that events were lost.
func (p *Pipeline) Wait() error {
	<-p.done
	return p.err
}

// Stop ends the inputs, drains, and returns what Wait does. The drain is cut short when ctx ends or
// pipeline.shutdown_timeout has passed. Events that are undelivered then fail at their Feed or other
// source, if that can send them again, and are otherwise kept in DataDir for the next Start.
func (p *Pipeline) Stop(ctx context.Context) error {
	p.engine.Stop()
	select {
	case <-p.done:
	case <-ctx.Done():
		p.engine.Abandon()
	}
	return p.Wait()
}
