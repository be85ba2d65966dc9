package usage

import "time"

const secondsPerDay = 24 * 60 * 60

// day counts days since 1970, and month months since the year 0.
type (
	day   int32
	month int32
)

func dayOf(second int64) day { return day(max(0, second) / secondsPerDay) }

func (d day) start() int64 { return int64(d) * secondsPerDay }

func (d day) time() time.Time { return time.Unix(d.start(), 0).UTC() }

func (d day) month() month {
	year, m, _ := d.time().Date()
	return month(year*12 + int(m) - 1)
}

func (m month) first() day {
	return dayOf(time.Date(int(m/12), time.Month(m%12+1), 1, 0, 0, 0, 0, time.UTC).Unix())
}

// monthsKept is how many whole months of history are kept besides the present one.
const monthsKept = 13
