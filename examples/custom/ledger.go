package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

func ledgerSpec() plugin.Spec {
	return plugin.DefineOutput("ledger", "Appends the text of a field to a file, quoted, one event a line.", newLedger)
}

type ledger struct {
	Path  string     `opt:"path,required" help:"The file. Its folder must exist."`
	Field event.Path `opt:"field" default:"message" help:"The field to write."`
}

func newLedger(l ledger, env *plugin.Env) (plugin.Output, error) {
	if l.Path == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("path"), "path is empty").Hintf("name a file")
	}
	env.Reads("field", l.Field)
	return l, nil
}

func (l ledger) Send(_ context.Context, events []*event.Event, results *plugin.Results) error {
	var lines []byte
	for i, e := range events {
		text, ok := e.Text(l.Field)
		if !ok {
			results.Set(i, plugin.Rejected(fmt.Errorf("%s holds no text", l.Field))) // dead-lettered
			continue
		}
		lines = append(strconv.AppendQuote(lines, text), '\n')
	}
	file, err := os.OpenFile(l.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err // retried, or sent to another shard
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}
