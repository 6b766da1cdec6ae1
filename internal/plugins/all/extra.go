package all

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// With returns the catalog with a program's own plugins added. It refuses one that no config could
// use, and one whose name is taken.
func With(extra []plugin.Spec) (load.Catalog, error) {
	catalog := Catalog()
	builtIn := len(catalog)
	for _, spec := range extra {
		if err := checkSpec(spec); err != nil {
			return nil, fmt.Errorf("cannot add the plugin %q: %w", spec.Component(), err)
		}
		if _, taken := catalog[:builtIn].Find(spec.Kind, spec.Name); taken {
			return nil, fmt.Errorf("cannot add the plugin %q: Sluice has a built-in %s of that name, so give yours another", spec.Component(), spec.Kind)
		}
		if _, taken := catalog.Find(spec.Kind, spec.Name); taken {
			return nil, fmt.Errorf("cannot add the plugin %q twice", spec.Component())
		}
		catalog = append(catalog, spec)
	}
	return catalog, nil
}

func checkSpec(spec plugin.Spec) error {
	options, _ := spec.Private(private.Key{})
	kinds := []plugin.Kind{plugin.KindInput, plugin.KindCodec, plugin.KindFilter, plugin.KindOutput}
	if options == nil || !slices.Contains(kinds, spec.Kind) {
		return errors.New("make it with plugin.DefineInput, DefineCodec, DefineFilter or DefineOutput")
	}
	if !regexp.MustCompile(`^[A-Za-z]\w*$`).MatchString(spec.Name) {
		return errors.New("a name starts with a letter, and has only letters, digits and underscores")
	}
	if options.Kind() != reflect.Struct {
		return fmt.Errorf("its options are of type %s, and must be a struct", options)
	}
	return nil
}
