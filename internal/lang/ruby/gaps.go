package ruby

// gap is the methods that some classes lack, although another class here has methods of those names.
type gap struct {
	classes string
	// sources are the names of which code must mention one to have such a value.
	sources string
	methods string
}

// gaps are all that JRuby has under a name that the library knows. A test against JRuby keeps it whole.
func gaps() []gap {
	return []gap{
		{"URI::Generic URI::HTTP", "URI", "- merge!"},
		{"Set", "Set to_set", "flatten! reset"},
		{"File", "open", "<< flush path print puts size"},
		{"Addressable::URI", "Addressable", "join merge merge!"},
	}
}
