//go:build !amd64 || purego

package deflate

// vector is false, so the functions below are never called.
var vector bool

func searchVector(*matcher, []byte, int)                          { panic("deflate: no vector code") }
func putVector(*bitWriter, []token, *blockCodes)                  { panic("deflate: no vector code") }
func decodeVector(*inflater, []byte, uint64, uint) (uint64, uint) { panic("deflate: no vector code") }
func sumVector([]byte) (uint64, uint64)                           { panic("deflate: no vector code") }
