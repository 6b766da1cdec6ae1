package bulk

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/jsontemplate"
	"github.com/sluice/sluice/internal/textview"
)

// plan says how events become items, once the server is known.
type plan struct {
	Config
	// typed says that the server takes a _type. The others say what an event may choose itself.
	typed, openIndex, openPipeline bool
	// indexHasFields says that Index reads fields, beyond the event's time.
	indexHasFields bool
	// clusterUUID is empty if the server did not give one.
	clusterUUID string
}

// encoder builds a bulk body. All text from an event enters it through a JSON encoder, so none
// can end a line.
type encoder struct {
	body   []byte
	text   []byte // the template that was last filled in
	err    error  // the first fault of the current event
	chosen span   // as in item, for the current event
}

// maxID is the longest id that the servers take. A longer one fails the whole request.
const maxID = 512

// encode appends the lines of one event. After an error, the caller cuts them off.
func (c *encoder) encode(p *plan, e *event.Event) error {
	if p.Records != nil {
		return c.encodeRecord(p.Records, e)
	}
	c.err = nil
	action := c.action(p, e)
	c.actionLine(p, e, action)
	switch action {
	case "delete":
		return c.err
	case "update":
		c.update(p, e)
	default:
		c.document(p, e)
	}
	c.body = append(c.body, '\n')
	return c.err
}

func (c *encoder) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// fill returns the template's text, which is valid only until the next call.
func (c *encoder) fill(t *event.Template, e *event.Event) string {
	if t.IsStatic() {
		return t.String()
	}
	var err error
	if c.text, err = t.Append(c.text[:0], e); err != nil {
		c.fail(err)
	}
	return textview.Of(c.text)
}

func (c *encoder) member(name, text string) {
	c.body = event.AppendJSONString(append(c.body, name...), text)
}

func (c *encoder) action(p *plan, e *event.Event) string {
	if p.Stream != nil {
		return "create"
	}
	action := c.fill(&p.Action, e)
	if p.Action.IsStatic() {
		return action
	}
	if !isAction(action) {
		c.fail(fmt.Errorf("the action %.100q is not index, create, update or delete", action))
	}
	return strings.Clone(action)
}

// choose returns the option's text if it is set, and otherwise what the controls hold under key.
func (c *encoder) choose(option *event.Template, e *event.Event, controls *event.Object, key string) (string, bool) {
	if option.String() != "" {
		return c.fill(option, e), true
	}
	return control(controls, key)
}

func control(controls *event.Object, key string) (string, bool) {
	if v, _ := controls.Get(key); !v.IsNull() {
		return v.Text(), true
	}
	return "", false
}

func (c *encoder) actionLine(p *plan, e *event.Event, action string) {
	var metadata, controls *event.Object
	if p.Controls {
		metadata = e.Metadata()
		v, _ := metadata.Get("_ingest_document")
		controls = v.Object()
	}
	c.body = append(append(c.body, `{"`...), action...)
	c.body = append(c.body, `":{"_index":`...)
	start := len(c.body)
	index, chosen := c.index(p, e, controls)
	c.body, c.chosen = event.AppendJSONString(c.body, index), span{}
	if chosen {
		c.chosen = span{start, len(c.body)}
	}
	if id, ok := c.choose(&p.DocumentID, e, controls, "id"); len(id) > maxID {
		c.fail(fmt.Errorf("the document's id has %d bytes, and the most is %d", len(id), maxID))
	} else if ok {
		c.member(`,"_id":`, id)
	} else if action == "update" || action == "delete" {
		c.fail(errors.New("the action " + action + " needs document_id"))
	}
	routing := &p.Routing
	if p.Parent.String() != "" {
		routing = &p.Parent
	}
	if text, ok := c.choose(routing, e, controls, "routing"); ok {
		c.member(`,"routing":`, text)
	}
	pipeline, ok := c.choose(&p.Pipeline, e, controls, "pipeline")
	if !ok && p.openPipeline {
		pipeline, _ = control(metadata, "target_ingest_pipeline")
		if strings.Contains(pipeline, "%{") {
			t := event.ParseTemplate(pipeline)
			pipeline = c.fill(&t, e)
		}
	}
	if pipeline != "" {
		c.member(`,"pipeline":`, pipeline)
	}
	if p.typed {
		c.member(`,"_type":`, c.fill(&p.DocumentType, e))
	}
	if action == "update" {
		c.body = strconv.AppendInt(append(c.body, `,"retry_on_conflict":`...), int64(p.RetryOnConflict), 10)
	}
	if p.Stream == nil {
		c.version(p, e, controls)
	}
	c.body = append(c.body, "}}\n"...)
}

// index returns the event's index, and whether its fields had a part in the name.
func (c *encoder) index(p *plan, e *event.Event, controls *event.Object) (index string, chosen bool) {
	if own, ok := control(controls, "index"); ok && p.openIndex {
		return own, true
	}
	if p.Stream != nil {
		c.text = p.Stream.appendName(c.text[:0], e)
		index = textview.Of(c.text)
		chosen = index != p.Stream.name
	} else {
		index, chosen = c.fill(&p.Index, e), p.indexHasFields
	}
	if p.RejectUnfilled && isUnfilled(index) {
		c.fail(fmt.Errorf("the event lacks a field that the index %.300q names", index))
	}
	return index, chosen
}

func (c *encoder) version(p *plan, e *event.Event, controls *event.Object) {
	if text, ok := c.choose(&p.Version, e, controls, "version"); ok {
		n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
		if err != nil {
			c.fail(fmt.Errorf("the version %.100q is not a whole number", text))
		}
		c.body = strconv.AppendInt(append(c.body, `,"version":`...), n, 10)
	}
	chosen, _ := control(controls, "version_type")
	if kind := cmp.Or(p.VersionType, chosen); kind != "" {
		c.member(`,"version_type":`, kind)
	}
}

func (c *encoder) document(p *plan, e *event.Event) {
	switch {
	case p.Stream != nil && p.Stream.sync:
		c.body = p.Stream.appendSynced(c.body, e)
	case p.Parent.String() != "":
		relation, _ := e.Get(p.JoinField)
		join := new(event.Object)
		join.Set(nil, "name", relation.Clone(nil))
		join.Set(nil, "parent", event.String(c.fill(&p.Parent, e)))
		child := event.Restore(nil, e.Root().Value().Clone(nil).Object(), nil) // e is read-only
		if err := child.Set(p.JoinField, join.Value()); err != nil {
			c.fail(fmt.Errorf("join_field: %w", err))
		}
		c.body = child.AppendJSON(c.body)
	default:
		c.body = e.AppendJSON(c.body)
	}
}

func (c *encoder) update(p *plan, e *event.Event) {
	scripted := p.Script.String() != ""
	if scripted {
		c.script(p, e)
	} else {
		c.body = append(c.body, `{"doc":`...)
		c.document(p, e)
	}
	switch {
	case scripted && p.ScriptedUpsert:
		c.body = append(c.body, `,"scripted_upsert":true,"upsert":{}`...)
	case scripted && p.DocAsUpsert:
		c.body = append(c.body, `,"upsert":`...)
		c.document(p, e)
	case p.DocAsUpsert:
		c.body = append(c.body, `,"doc_as_upsert":true`...)
	case p.Upsert.String() != "":
		var err error
		if c.body, err = jsontemplate.Append(append(c.body, `,"upsert":`...), p.Upsert, e); err != nil {
			c.fail(fmt.Errorf("upsert: %w", err))
		}
	}
	c.body = append(c.body, '}')
}

func (c *encoder) script(p *plan, e *event.Event) {
	if p.ScriptType == "indexed" {
		c.member(`{"script":{"id":`, c.fill(&p.Script, e))
	} else {
		c.member(`{"script":{"source":`, c.fill(&p.Script, e))
		if p.ScriptLang != "" {
			c.member(`,"lang":`, p.ScriptLang)
		}
	}
	c.member(`,"params":{`, p.ScriptVarName)
	c.body = append(c.body, ':')
	c.document(p, e)
	c.body = append(c.body, "}}"...)
}
