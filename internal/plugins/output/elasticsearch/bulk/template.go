package bulk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

type object = map[string]any

// readTemplate returns the user's template, or null if there is none to install.
func readTemplate(o *Options, env *plugin.Env) (template event.Value) {
	if o.Template == "" || !o.ManageTemplate {
		return template
	}
	text, err := textfile.Read(string(o.Template))
	if err == nil {
		template, err = (&event.JSONDecoder{Decimals: true, MaxDepth: env.Limits.Nesting}).Parse(nil, text)
	}
	if syntax, ok := errors.AsType[*event.JSONError](err); ok {
		line := 1 + strings.Count(text[:min(syntax.Offset, len(text))], "\n")
		env.Errorf(plugin.CodeInvalidOption, env.At("template"), "the template %s is not JSON at line %d: %s", o.Template, line, syntax.Reason)
	} else if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("template"), "template: %v", err)
	} else if template.Object() == nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("template"), "the template %s is not a JSON object", o.Template)
	}
	return template
}

func (h *host) installTemplate(ctx context.Context, s Server, l *Lifecycle) error {
	name := DefaultName(h.env)
	if l != nil {
		name = l.Alias
	}
	composable, endpoint := h.TemplateAPI == "composable" || h.TemplateAPI == "auto" && !s.before(8, 0), "/_template/"
	if composable {
		endpoint = "/_index_template/"
	}
	target := endpoint + url.PathEscape(cmp.Or(h.TemplateName, name))
	if !h.TemplateOverwrite {
		if found, err := h.exists(ctx, http.MethodHead, target); found || err != nil {
			return err
		}
	}
	template := h.builtinTemplate(composable, s)
	if !h.template.IsNull() {
		template = nil
		d := json.NewDecoder(bytes.NewReader(h.template.AppendJSON(nil)))
		d.UseNumber()
		if err := d.Decode(&template); err != nil {
			return err
		}
	}
	adapt(template, composable, s, l)
	body, err := json.Marshal(template)
	if err == nil {
		_, err = h.call(ctx, http.MethodPut, target, body)
	}
	return err
}

// adapt ties a template to the rollover alias, and takes out what a serverless project refuses.
func adapt(template object, composable bool, s Server, l *Lifecycle) {
	if l == nil && s.Flavor != "serverless" {
		return
	}
	holder := template
	if composable {
		holder = child(template, "template")
	}
	settings := child(holder, "settings")
	if l == nil {
		for _, key := range []string{"number_of_shards", "number_of_replicas"} {
			delete(settings, key)
			delete(settings, "index."+key)
		}
		return
	}
	if !composable {
		delete(template, "template") // the old name of index_patterns
	}
	template["index_patterns"] = []string{l.Alias + "-*"}
	settings["index.lifecycle.name"], settings["index.lifecycle.rollover_alias"] = l.Policy, l.Alias
}

// child returns the object under key, which it makes if there is none.
func child(o object, key string) object {
	if _, ok := o[key].(object); !ok {
		o[key] = object{}
	}
	return o[key].(object)
}

func (c *cluster) builtinTemplate(composable bool, s Server) object {
	index := object{"settings": object{"index.refresh_interval": "5s", "number_of_shards": 1}, "mappings": legacyMappings()}
	if c.env.ECS() {
		index = object{"settings": object{"index.refresh_interval": "5s", "index.mapping.total_fields.limit": 10000}, "mappings": ecsMappings(c.env.ECSMode, s)}
	}
	template := index
	if composable {
		template = object{"template": index, "priority": c.Priority}
	} else if c.env.ECS() {
		template["order"] = 1
	}
	template["index_patterns"] = []string{DefaultName(c.env) + "-*"}
	return template
}
