package joda

import "strings"

// A locale lists names as Java 17 spells them, separated by bars. Weeks begin on Monday.
// A region lists only what differs from its language.
type locale struct {
	tag                 string
	months, shortMonths string
	days, shortDays     string
	halfDays, eras      string
}

func (l locale) language() string {
	language, _, _ := strings.Cut(l.tag, "-")
	return language
}

const numberedMonths = "1月|2月|3月|4月|5月|6月|7月|8月|9月|10月|11月|12月"

var locales = [...]locale{
	{
		"cs",
		"ledna|února|března|dubna|května|června|července|srpna|září|října|listopadu|prosince",
		"led|úno|bře|dub|kvě|čvn|čvc|srp|zář|říj|lis|pro",
		"pondělí|úterý|středa|čtvrtek|pátek|sobota|neděle", "po|út|st|čt|pá|so|ne", "dop.|odp.", "př. n. l.|n. l.",
	},
	{
		"da",
		"januar|februar|marts|april|maj|juni|juli|august|september|oktober|november|december",
		"jan.|feb.|mar.|apr.|maj|jun.|jul.|aug.|sep.|okt.|nov.|dec.",
		"mandag|tirsdag|onsdag|torsdag|fredag|lørdag|søndag", "man.|tir.|ons.|tor.|fre.|lør.|søn.", "AM|PM", "f.Kr.|e.Kr.",
	},
	{
		"de",
		"Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember",
		"Jan.|Feb.|März|Apr.|Mai|Juni|Juli|Aug.|Sept.|Okt.|Nov.|Dez.",
		"Montag|Dienstag|Mittwoch|Donnerstag|Freitag|Samstag|Sonntag", "Mo.|Di.|Mi.|Do.|Fr.|Sa.|So.", "AM|PM", "v. Chr.|n. Chr.",
	},
	{
		tag:         "de-AT",
		months:      "Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember",
		shortMonths: "Jän.|Feb.|März|Apr.|Mai|Juni|Juli|Aug.|Sep.|Okt.|Nov.|Dez.",
	},
	{
		"en",
		"January|February|March|April|May|June|July|August|September|October|November|December",
		"Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec",
		"Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday", "Mon|Tue|Wed|Thu|Fri|Sat|Sun", "AM|PM", "BC|AD",
	},
	{tag: "en-AU", shortMonths: "Jan|Feb|Mar|Apr|May|June|July|Aug|Sept|Oct|Nov|Dec"},
	{
		tag:         "en-CA",
		shortMonths: "Jan.|Feb.|Mar.|Apr.|May|Jun.|Jul.|Aug.|Sep.|Oct.|Nov.|Dec.",
		shortDays:   "Mon.|Tue.|Wed.|Thu.|Fri.|Sat.|Sun.",
		halfDays:    "a.m.|p.m.",
	},
	{tag: "en-GB", shortMonths: "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept|Oct|Nov|Dec"},
	{
		"es",
		"enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre",
		"ene|feb|mar|abr|may|jun|jul|ago|sept|oct|nov|dic",
		"lunes|martes|miércoles|jueves|viernes|sábado|domingo", "lun|mar|mié|jue|vie|sáb|dom", "a.\u00a0m.|p.\u00a0m.", "a. C.|d. C.",
	},
	{tag: "es-MX", shortMonths: "ene.|feb.|mar.|abr.|may.|jun.|jul.|ago.|sep.|oct.|nov.|dic."},
	{
		"fi",
		"tammikuuta|helmikuuta|maaliskuuta|huhtikuuta|toukokuuta|kesäkuuta|heinäkuuta|elokuuta|syyskuuta|lokakuuta|marraskuuta|joulukuuta",
		"tammik.|helmik.|maalisk.|huhtik.|toukok.|kesäk.|heinäk.|elok.|syysk.|lokak.|marrask.|jouluk.",
		"maanantaina|tiistaina|keskiviikkona|torstaina|perjantaina|lauantaina|sunnuntaina", "ma|ti|ke|to|pe|la|su", "ap.|ip.", "eKr.|jKr.",
	},
	{
		"fr",
		"janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre",
		"janv.|févr.|mars|avr.|mai|juin|juil.|août|sept.|oct.|nov.|déc.",
		"lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche", "lun.|mar.|mer.|jeu.|ven.|sam.|dim.", "AM|PM", "av. J.-C.|ap. J.-C.",
	},
	{tag: "fr-CA", shortMonths: "janv.|févr.|mars|avr.|mai|juin|juill.|août|sept.|oct.|nov.|déc.", halfDays: "a.m.|p.m."},
	{
		"hu",
		"január|február|március|április|május|június|július|augusztus|szeptember|október|november|december",
		"jan.|febr.|márc.|ápr.|máj.|jún.|júl.|aug.|szept.|okt.|nov.|dec.",
		"hétfő|kedd|szerda|csütörtök|péntek|szombat|vasárnap", "H|K|Sze|Cs|P|Szo|V", "de.|du.", "i. e.|i. sz.",
	},
	{
		"id",
		"Januari|Februari|Maret|April|Mei|Juni|Juli|Agustus|September|Oktober|November|Desember",
		"Jan|Feb|Mar|Apr|Mei|Jun|Jul|Agu|Sep|Okt|Nov|Des",
		"Senin|Selasa|Rabu|Kamis|Jumat|Sabtu|Minggu", "Sen|Sel|Rab|Kam|Jum|Sab|Min", "AM|PM", "SM|M",
	},
	{
		"it",
		"gennaio|febbraio|marzo|aprile|maggio|giugno|luglio|agosto|settembre|ottobre|novembre|dicembre",
		"gen|feb|mar|apr|mag|giu|lug|ago|set|ott|nov|dic",
		"lunedì|martedì|mercoledì|giovedì|venerdì|sabato|domenica", "lun|mar|mer|gio|ven|sab|dom", "AM|PM", "a.C.|d.C.",
	},
	{
		"ja", numberedMonths, numberedMonths,
		"月曜日|火曜日|水曜日|木曜日|金曜日|土曜日|日曜日", "月|火|水|木|金|土|日", "午前|午後", "紀元前|西暦",
	},
	{
		"ko",
		"1월|2월|3월|4월|5월|6월|7월|8월|9월|10월|11월|12월",
		"1월|2월|3월|4월|5월|6월|7월|8월|9월|10월|11월|12월",
		"월요일|화요일|수요일|목요일|금요일|토요일|일요일", "월|화|수|목|금|토|일", "오전|오후", "BC|AD",
	},
	{
		"nb",
		"januar|februar|mars|april|mai|juni|juli|august|september|oktober|november|desember",
		"jan.|feb.|mar.|apr.|mai|jun.|jul.|aug.|sep.|okt.|nov.|des.",
		"mandag|tirsdag|onsdag|torsdag|fredag|lørdag|søndag", "man.|tir.|ons.|tor.|fre.|lør.|søn.", "a.m.|p.m.", "f.Kr.|e.Kr.",
	},
	{
		"nl",
		"januari|februari|maart|april|mei|juni|juli|augustus|september|oktober|november|december",
		"jan.|feb.|mrt.|apr.|mei|jun.|jul.|aug.|sep.|okt.|nov.|dec.",
		"maandag|dinsdag|woensdag|donderdag|vrijdag|zaterdag|zondag", "ma|di|wo|do|vr|za|zo", "a.m.|p.m.", "v.Chr.|n.Chr.",
	},
	{
		"pl",
		"stycznia|lutego|marca|kwietnia|maja|czerwca|lipca|sierpnia|września|października|listopada|grudnia",
		"sty|lut|mar|kwi|maj|cze|lip|sie|wrz|paź|lis|gru",
		"poniedziałek|wtorek|środa|czwartek|piątek|sobota|niedziela", "pon.|wt.|śr.|czw.|pt.|sob.|niedz.", "AM|PM", "p.n.e.|n.e.",
	},
	{
		"pt",
		"janeiro|fevereiro|março|abril|maio|junho|julho|agosto|setembro|outubro|novembro|dezembro",
		"jan.|fev.|mar.|abr.|mai.|jun.|jul.|ago.|set.|out.|nov.|dez.",
		"segunda-feira|terça-feira|quarta-feira|quinta-feira|sexta-feira|sábado|domingo",
		"seg.|ter.|qua.|qui.|sex.|sáb.|dom.", "AM|PM", "a.C.|d.C.",
	},
	{tag: "pt-PT", shortDays: "segunda|terça|quarta|quinta|sexta|sábado|domingo", halfDays: "da manhã|da tarde"},
	{
		"ro",
		"ianuarie|februarie|martie|aprilie|mai|iunie|iulie|august|septembrie|octombrie|noiembrie|decembrie",
		"ian.|feb.|mar.|apr.|mai|iun.|iul.|aug.|sept.|oct.|nov.|dec.",
		"luni|marți|miercuri|joi|vineri|sâmbătă|duminică", "lun.|mar.|mie.|joi|vin.|sâm.|dum.", "a.m.|p.m.", "î.Hr.|d.Hr.",
	},
	{
		"ru",
		"января|февраля|марта|апреля|мая|июня|июля|августа|сентября|октября|ноября|декабря",
		"янв.|февр.|мар.|апр.|мая|июн.|июл.|авг.|сент.|окт.|нояб.|дек.",
		"понедельник|вторник|среда|четверг|пятница|суббота|воскресенье", "пн|вт|ср|чт|пт|сб|вс", "AM|PM", "до н. э.|н. э.",
	},
	{
		"sv",
		"januari|februari|mars|april|maj|juni|juli|augusti|september|oktober|november|december",
		"jan.|feb.|mars|apr.|maj|juni|juli|aug.|sep.|okt.|nov.|dec.",
		"måndag|tisdag|onsdag|torsdag|fredag|lördag|söndag", "mån|tis|ons|tors|fre|lör|sön", "fm|em", "f.Kr.|e.Kr.",
	},
	{
		"tr",
		"Ocak|Şubat|Mart|Nisan|Mayıs|Haziran|Temmuz|Ağustos|Eylül|Ekim|Kasım|Aralık",
		"Oca|Şub|Mar|Nis|May|Haz|Tem|Ağu|Eyl|Eki|Kas|Ara",
		"Pazartesi|Salı|Çarşamba|Perşembe|Cuma|Cumartesi|Pazar", "Pzt|Sal|Çar|Per|Cum|Cmt|Paz", "ÖÖ|ÖS", "MÖ|MS",
	},
	{
		"uk",
		"січня|лютого|березня|квітня|травня|червня|липня|серпня|вересня|жовтня|листопада|грудня",
		"січ.|лют.|бер.|квіт.|трав.|черв.|лип.|серп.|вер.|жовт.|лист.|груд.",
		"понеділок|вівторок|середа|четвер|пʼятниця|субота|неділя", "пн|вт|ср|чт|пт|сб|нд", "дп|пп", "до н. е.|н. е.",
	},
	{
		"zh", "一月|二月|三月|四月|五月|六月|七月|八月|九月|十月|十一月|十二月", numberedMonths,
		"星期一|星期二|星期三|星期四|星期五|星期六|星期日", "周一|周二|周三|周四|周五|周六|周日", "上午|下午", "公元前|公元",
	},
	{tag: "zh-TW", months: numberedMonths, shortDays: "週一|週二|週三|週四|週五|週六|週日", eras: "西元前|西元"},
}
