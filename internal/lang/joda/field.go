package joda

// A field is one part of a date that text can give.
type field uint8

// The plain fields come first: a date made only of them needs no resolving.
const (
	fieldYear field = iota
	fieldMonth
	fieldDay
	fieldHour
	fieldMinute
	fieldSecond
	fieldMilli
	plainFields

	fieldEra
	fieldCentury
	fieldYearOfEra
	fieldWeekYear
	fieldWeek
	fieldDayOfYear
	fieldDayOfWeek
	fieldHalfDay
	fieldClockHour
	fieldHourOfHalfDay
	fieldClockHourOfHalfDay
)

// rank gives the order in which Joda-Time applies fields: larger spans first, ties as written.
func (f field) rank() int {
	return [...]int{
		fieldEra: 0, fieldCentury: 1, fieldYear: 2, fieldYearOfEra: 2, fieldWeekYear: 2,
		fieldMonth: 3, fieldWeek: 4, fieldDayOfYear: 5, fieldDay: 6, fieldDayOfWeek: 7,
		fieldHalfDay: 8, fieldHour: 9, fieldClockHour: 9, fieldHourOfHalfDay: 10, fieldClockHourOfHalfDay: 10,
		fieldMinute: 11, fieldSecond: 12, fieldMilli: 13,
	}[f]
}

// plainValues holds one value for each plain field.
type plainValues [plainFields]int64

// millis returns the wall-clock time that the values name, or false if there is none.
func (v *plainValues) millis() (int64, bool) {
	year, month, day := v[fieldYear], v[fieldMonth], v[fieldDay]
	if year < minYear || year > maxYear || month < 1 || month > 12 || day < 1 ||
		day > 28 && day > daysInMonth(year, month) || v[fieldHour] > 23 || v[fieldMinute] > 59 || v[fieldSecond] > 59 {
		return 0, false
	}
	return dayOf(year, month, day)*msPerDay +
		v[fieldHour]*msPerHour + v[fieldMinute]*msPerMinute + v[fieldSecond]*msPerSecond + v[fieldMilli], true
}

// A wallTime is a date and time without a zone, which fields are applied to one at a time.
// Fields are never checked against each other: a weekday that contradicts the date moves it.
type wallTime struct {
	days, ms int64
}

func (w wallTime) millis() int64 { return w.days*msPerDay + w.ms }

// set changes one field and keeps the others where it can. It reports whether v is in range.
func (w *wallTime) set(f field, v int64) bool {
	switch f {
	case fieldMilli:
		return w.setClock(v, 1, 1000)
	case fieldSecond:
		return w.setClock(v, msPerSecond, 60)
	case fieldMinute:
		return w.setClock(v, msPerMinute, 60)
	case fieldHour:
		return w.setClock(v, msPerHour, 24)
	case fieldClockHour:
		return v >= 1 && v <= 24 && w.setClock(v%24, msPerHour, 24)
	case fieldHourOfHalfDay:
		return w.setClock(v, msPerHour, 12)
	case fieldClockHourOfHalfDay:
		return v >= 1 && v <= 12 && w.setClock(v%12, msPerHour, 12)
	case fieldHalfDay:
		return w.setClock(v, 12*msPerHour, 2)
	case fieldDayOfWeek:
		w.days = mondayOf(w.days) + v - 1
		return v >= 1 && v <= 7
	case fieldWeek:
		weekYear, week := weekOf(w.days)
		w.days += (v - week) * 7
		return v >= 1 && v <= weeksInYear(weekYear)
	case fieldWeekYear:
		_, week := weekOf(w.days)
		w.days += firstMonday(v) + (min(week, weeksInYear(v))-1)*7 - mondayOf(w.days)
		return v >= minYear && v <= maxYear
	}
	return w.setDate(f, v)
}

func (w *wallTime) setClock(v, unit, limit int64) bool {
	w.ms += (v - w.ms/unit%limit) * unit
	return v < limit
}

func (w *wallTime) setDate(f field, v int64) bool {
	year, month, day := dateOf(w.days)
	ok := true
	switch f {
	case fieldDay:
		w.days += v - day
		return v >= 1 && v <= daysInMonth(year, month)
	case fieldDayOfYear:
		w.days = dayOf(year, 1, v)
		return v >= 1 && v <= either[int64](isLeap(year), 366, 365)
	case fieldMonth:
		month, ok = v, v >= 1 && v <= 12
	case fieldYear:
		year = v
	case fieldYearOfEra:
		year, ok = either(year > 0, v, 1-v), v >= 1
	case fieldCentury:
		year, ok = either(year < 0, -v, v)*100+year%100, v >= 0
	case fieldEra:
		year = either((year > 0) == (v == 1), year, -year)
	}
	w.days = clampedDay(year, month, day)
	return ok && year >= minYear && year <= maxYear
}

// floor clears everything smaller than the field.
func (w *wallTime) floor(f field) {
	unit := int64(msPerDay)
	switch f {
	case fieldMilli:
		unit = 1
	case fieldSecond:
		unit = msPerSecond
	case fieldMinute:
		unit = msPerMinute
	case fieldHour, fieldClockHour, fieldHourOfHalfDay, fieldClockHourOfHalfDay:
		unit = msPerHour
	case fieldHalfDay:
		unit = 12 * msPerHour
	case fieldWeek:
		w.days = mondayOf(w.days)
	case fieldWeekYear:
		weekYear, _ := weekOf(w.days)
		w.days = firstMonday(weekYear)
	case fieldMonth, fieldYear, fieldYearOfEra, fieldCentury, fieldEra:
		year, month, _ := dateOf(w.days)
		switch f {
		case fieldCentury:
			year -= year % 100
		case fieldEra:
			year = either[int64](year > 0, 1, -1)
		}
		w.days = dayOf(year, either(f == fieldMonth, month, 1), 1)
	}
	w.ms -= w.ms % unit
}

// A setting says which field a parsed value belongs to.
type setting struct {
	field field
	slot  int
}

// resolve applies the settings, which are sorted by rank, as Joda-Time does: once clearing what is
// smaller than each, and once more in case a later field undid an earlier one.
func resolve(settings []setting, values []int64) (int64, bool) {
	var w wallTime
	for pass := range 2 {
		for i, s := range settings {
			if !w.set(s.field, values[s.slot]) {
				return 0, false
			}
			if pass == 0 || i == len(settings)-1 {
				w.floor(s.field)
			}
		}
	}
	return w.millis(), true
}
