package fluentbit

// filters holds the translations of filters, which also serve as processors.
func filters() map[string]func(*section) component {
	return map[string]func(*section) component{}
}
