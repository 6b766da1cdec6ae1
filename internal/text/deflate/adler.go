package deflate

// updateAdler returns the Adler-32 checksum after data, which is no more than a window.
func updateAdler(sum uint32, data []byte) uint32 {
	const modulus = 65521
	a, b := uint64(sum&0xffff), uint64(sum>>16)
	if vector {
		n := len(data) &^ 31
		total, weighted := sumVector(data[:n])
		a, b = a+total, b+a*uint64(n)+weighted
		data = data[n:]
	}
	for ; len(data) >= 4; data = data[4:] {
		w, x, y, z := uint64(data[0]), uint64(data[1]), uint64(data[2]), uint64(data[3])
		b += 4*(a+w) + 3*x + 2*y + z
		a += w + x + y + z
	}
	for _, c := range data {
		a += uint64(c)
		b += a
	}
	return uint32(b%modulus<<16 | a%modulus)
}
