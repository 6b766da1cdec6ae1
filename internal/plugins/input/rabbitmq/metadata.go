package rabbitmq

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// metadata holds the fields that metadata_enabled asks for; the others are zero.
type metadata struct{ headers, properties, payload event.Path }

func newMetadata(level string, env *plugin.Env) (m metadata) {
	env.Sets()
	if level != "none" && level != "false" {
		m.headers, m.properties = event.MustPath("[@metadata][rabbitmq_headers]"), event.MustPath("[@metadata][rabbitmq_properties]")
		env.Sets(m.headers, m.properties)
	}
	if level == "extended" {
		m.payload = event.MustPath("[@metadata][rabbitmq_payload]")
		env.Sets(m.payload)
	}
	return m
}

func (m metadata) add(events []*event.Event, d *amqp091.Delivery) {
	if m.headers.IsZero() {
		return
	}
	for _, e := range events { // @metadata is always an object, so no Set fails
		_ = e.Set(m.headers, valueOf(d.Headers))
		_ = e.Set(m.properties, propertiesOf(d))
		if !m.payload.IsZero() {
			_ = e.Set(m.payload, event.String(textview.Of(d.Body)))
		}
	}
}

func propertiesOf(d *amqp091.Delivery) event.Value {
	o := new(event.Object)
	for _, p := range [...][2]string{
		{"app-id", d.AppId}, {"consumer-tag", d.ConsumerTag}, {"content-encoding", d.ContentEncoding}, {"content-type", d.ContentType},
		{"correlation-id", d.CorrelationId}, {"expiration", d.Expiration}, {"message-id", d.MessageId}, {"reply-to", d.ReplyTo},
		{"type", d.Type}, {"user-id", d.UserId},
	} {
		if p[1] != "" {
			o.Set(nil, p[0], valueOf(p[1]))
		}
	}
	o.Set(nil, "exchange", valueOf(d.Exchange))
	o.Set(nil, "routing-key", valueOf(d.RoutingKey))
	if d.DeliveryMode != 0 {
		o.Set(nil, "delivery-mode", event.Int(int64(d.DeliveryMode)))
	}
	if d.Priority != 0 {
		o.Set(nil, "priority", event.Int(int64(d.Priority)))
	}
	if d.Redelivered {
		o.Set(nil, "redeliver", event.Bool(true))
	}
	if !d.Timestamp.IsZero() {
		o.Set(nil, "timestamp", event.Int(d.Timestamp.Unix()))
	}
	return o.Value()
}

// valueOf converts a value of a table.
func valueOf(field any) event.Value {
	switch v := field.(type) {
	case nil:
		return event.Null()
	case string:
		return event.String(strings.ToValidUTF8(v, "\uFFFD"))
	case []byte:
		return valueOf(string(v))
	case bool:
		return event.Bool(v)
	case float32:
		return event.Float(float64(v))
	case float64:
		return event.Float(v)
	case time.Time:
		return event.Time(v)
	case amqp091.Decimal:
		return event.Float(float64(v.Value) / math.Pow10(int(v.Scale)))
	case []any:
		items := make([]event.Value, len(v))
		for i, item := range v {
			items[i] = valueOf(item)
		}
		return event.Array(items...)
	case amqp091.Table:
		o := new(event.Object)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			o.Set(nil, key, valueOf(v[key]))
		}
		return o.Value()
	}
	return event.ToInt(fmt.Sprint(field)) // the integers, of every width
}
