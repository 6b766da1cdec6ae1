package kafkaclient

import (
	"fmt"
	"strings"
)

// CheckTopic returns an error unless Kafka allows a topic to have the name.
func CheckTopic(name string) error {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || name == "." || name == ".." || len(name) > 249 || strings.Trim(name, legal) != "" {
		return fmt.Errorf("%.300q is not a topic's name, which is up to 249 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}
