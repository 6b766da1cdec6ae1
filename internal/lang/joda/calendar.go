package joda

// Arithmetic on the proleptic Gregorian calendar. Days count from 1970-01-01.

const (
	msPerSecond = 1000
	msPerMinute = 60 * msPerSecond
	msPerHour   = 60 * msPerMinute
	msPerDay    = 24 * msPerHour

	// The whole years that 64 bits of milliseconds reach.
	minYear = -292275054
	maxYear = 292278993

	daysPer400Years = 146097
	daysBeforeEpoch = 719468 // from 0000-03-01
)

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

func floorMod(a, b int64) int64 { return a - floorDiv(a, b)*b }

func isLeap(year int64) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

func daysInMonth(year, month int64) int64 {
	if month == 2 {
		return either[int64](isLeap(year), 29, 28)
	}
	return 30 + (month+month>>3)&1
}

// dayOf counts years from March, which puts the leap day last.
func dayOf(year, month, day int64) int64 {
	if month -= 3; month < 0 {
		year, month = year-1, month+12
	}
	cycle := floorDiv(year, 400)
	y := uint32(year - cycle*400)
	return cycle*daysPer400Years + int64(y*365+y/4-y/100+(153*uint32(month)+2)/5) + day - 1 - daysBeforeEpoch
}

func dateOf(days int64) (year, month, day int64) {
	days += daysBeforeEpoch
	cycle := floorDiv(days, daysPer400Years)
	d := days - cycle*daysPer400Years
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= y*365 + y/4 - y/100
	m := (5*d + 2) / 153
	return cycle*400 + y + m/10, (m+2)%12 + 1, d - (153*m+2)/5 + 1
}

// clampedDay is dayOf, but a day past the end of the month becomes its last.
func clampedDay(year, month, day int64) int64 {
	return dayOf(year, month, min(day, daysInMonth(year, month)))
}

func mondayOf(days int64) int64 { return days - floorMod(days+3, 7) }

// firstMonday returns the first day of an ISO week-numbering year.
func firstMonday(weekYear int64) int64 { return mondayOf(dayOf(weekYear, 1, 4)) }

func weeksInYear(weekYear int64) int64 { return (firstMonday(weekYear+1) - firstMonday(weekYear)) / 7 }

func weekOf(days int64) (weekYear, week int64) {
	weekYear, _, _ = dateOf(mondayOf(days) + 3)
	return weekYear, (days-firstMonday(weekYear))/7 + 1
}
