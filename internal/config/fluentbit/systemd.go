package fluentbit

func systemdInput(s *section) component {
	s.ignore("Sluice sizes its own batches", "max_entries")
	s.ignore("Sluice always syncs its cursor", "db.sync")
	in := s.input("journald").set("record_tag", s.passed("tag", s.instance)).pass("path", "path").pass("max_fields", "max_fields").
		passAll("matches", "systemd_filter").passFlag("lowercase", "lowercase").passFlag("strip_underscores", "strip_underscores")
	if s.choice("systemd_filter_type", "or", "and") == "or" {
		in.set("match_mode", "any")
	} else {
		in.set("match_mode", "all")
	}
	if s.flag("read_from_tail", false) {
		in.set("start_position", "end")
	}
	db := s.passed("db", "")
	if db.Text == "" {
		return in.set("save_cursor", false)
	}
	cursor := db
	cursor.Text += ".cursor" // beside the database, whose folder is known to last
	return in.set("fluent_bit_db", db).set("cursor_path", cursor)
}
