//go:build !purego

package event

// onEachInstructionSet calls test once for each that this processor has.
func onEachInstructionSet(test func()) {
	test()
	if useAVX512 {
		useAVX512 = false
		defer func() { useAVX512 = true }()
		test()
	}
}
