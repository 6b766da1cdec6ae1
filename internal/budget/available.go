package budget

// Available returns the bytes that the account could hold in all, if the others of its use kept
// what they have.
func (a *Account) Available() int {
	if a == nil {
		return unlimited
	}
	b, u := a.budget, a.holder.Use
	b.mu.Lock()
	defer b.mu.Unlock()
	return int(min(max(b.share(u)-b.held[u]+a.held, 0), unlimited))
}
