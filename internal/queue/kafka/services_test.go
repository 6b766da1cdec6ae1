//go:build services

package kafka

import (
	"testing"

	"github.com/sluice/sluice/internal/plugin/kafkaclient/kafkatest"
)

func TestRealBrokerRefusesALargeEvent(t *testing.T) {
	t.Parallel()
	tooLargeAlone(t, kafkatest.Real(t, 1, map[string]*string{"max.message.bytes": new("20000")}))
}

func TestRealLag(t *testing.T) {
	t.Parallel()
	edgeSeesLag(t, kafkatest.Real(t, 3, nil))
}

func TestRealRetention(t *testing.T) {
	t.Parallel()
	overtaken(t, kafkatest.Real(t, 1, nil))
}
