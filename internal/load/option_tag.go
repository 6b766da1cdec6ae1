package load

// Tag returns one of the option's tags as it was declared, such as "min", or "" if it has none.
func (o Option) Tag(key string) string { return o.tag.Get(key) }
