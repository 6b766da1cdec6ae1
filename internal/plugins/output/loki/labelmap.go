package loki

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

func readLabelMap(path string, limits plugin.Limits) ([]fieldLabel, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	v, err := limits.JSON(false).Parse(nil, text)
	if err != nil {
		return nil, err
	}
	if v.Kind() != event.KindObject {
		return nil, errors.New("the file has to hold one JSON object")
	}
	return appendMapped(nil, event.Path{}, v)
}

func appendMapped(labels []fieldLabel, at event.Path, v event.Value) (_ []fieldLabel, err error) {
	if name, ok := v.Str(); ok {
		return append(labels, fieldLabel{name, at}), nil
	}
	if v.Kind() != event.KindObject {
		return nil, fmt.Errorf("%s has to be the name of a label, or an object", at)
	}
	for _, f := range v.Object().Fields() {
		labels, err = appendMapped(labels, at.Join(f.Key), f.Value)
		if err != nil {
			return nil, err
		}
	}
	return labels, nil
}
