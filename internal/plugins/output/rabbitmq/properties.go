package rabbitmq

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/amqp"
	"github.com/sluice/sluice/plugin"
)

// properties makes the properties of each message. It is safe for concurrent use.
type properties struct {
	fixed     amqp091.Publishing
	templated []plugin.Pair[string, event.Template]
}

func newProperties(o Options, env *plugin.Env) (p properties) {
	p.fixed.DeliveryMode = amqp091.Transient
	if o.Persistent {
		p.fixed.DeliveryMode = amqp091.Persistent
	}
	names := append(slices.Sorted(maps.Keys(textProperties)), "headers", "priority", "timestamp")
	for _, property := range o.MessageProperties {
		var err error
		name, at := property.Key, env.Within("message_properties", property.Key)
		switch template := event.ParseTemplate(property.Value.Text()); {
		case name == "persistent" || name == "delivery_mode":
			env.Warnf(plugin.CodeIgnored, at, "as in Logstash, the option persistent overrides the property %s", name)
		case !slices.Contains(names, name):
			env.Errorf(plugin.CodeInvalidOption, at, "a message has no property %q", name).
				Hintf("%s", spelling.Hint(name, names, "put your own under headers"))
		case name == "headers":
			var ok bool
			if p.fixed.Headers, ok = amqp.Field(property.Value).(amqp091.Table); !ok {
				err = errors.New("headers takes a hash")
			}
		case template.IsStatic():
			err = set(&p.fixed, name, template.String())
		default:
			p.templated = append(p.templated, plugin.Pair[string, event.Template]{Key: name, Value: template})
		}
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, at, "%v", err)
		}
	}
	return p
}

func (p *properties) of(e *event.Event) (amqp091.Publishing, error) {
	if len(p.templated) == 0 {
		return p.fixed, nil
	}
	message := p.fixed
	for _, property := range p.templated {
		text, err := property.Value.Append(nil, e)
		if err == nil {
			err = set(&message, property.Key, textview.Of(text))
		}
		if err != nil {
			return message, err
		}
	}
	return message, nil
}

var textProperties = map[string]func(*amqp091.Publishing) *string{
	"app_id":           func(m *amqp091.Publishing) *string { return &m.AppId },
	"content_encoding": func(m *amqp091.Publishing) *string { return &m.ContentEncoding },
	"content_type":     func(m *amqp091.Publishing) *string { return &m.ContentType },
	"correlation_id":   func(m *amqp091.Publishing) *string { return &m.CorrelationId },
	"expiration":       func(m *amqp091.Publishing) *string { return &m.Expiration },
	"message_id":       func(m *amqp091.Publishing) *string { return &m.MessageId },
	"reply_to":         func(m *amqp091.Publishing) *string { return &m.ReplyTo },
	"type":             func(m *amqp091.Publishing) *string { return &m.Type },
	"user_id":          func(m *amqp091.Publishing) *string { return &m.UserId },
}

func set(m *amqp091.Publishing, name, text string) error {
	switch name {
	case "priority":
		n, _ := event.ToInt(text).Int()
		m.Priority = uint8(min(max(n, 0), 255))
		return nil
	case "timestamp":
		if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
			m.Timestamp = time.Unix(seconds, 0)
		} else if at, ok := event.ParseTime(text); ok {
			m.Timestamp = at
		} else {
			return fmt.Errorf("the property timestamp takes a time or seconds since 1970, not %.40q", text)
		}
		return nil
	case "expiration":
		if _, err := strconv.ParseUint(text, 10, 63); err != nil {
			return fmt.Errorf("the property expiration takes milliseconds, not %.40q", text)
		}
	}
	if len(text) > amqp.MaxName {
		return fmt.Errorf("the property %s has %d bytes, and RabbitMQ takes at most %d", name, len(text), amqp.MaxName)
	}
	*textProperties[name](m) = text
	return nil
}
