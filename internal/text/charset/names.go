package charset

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	utf16LE = Charset{encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unit: 2}
	utf16BE = Charset{encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), unit: 2}
	utf16   = Charset{encoding: utf16BE.encoding, unit: 2, littleEndian: &utf16LE}
	utf32LE = Charset{encoding: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), unit: 4}
	utf32BE = Charset{encoding: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), unit: 4}
)

type named struct {
	names   string // Ruby's, separated by spaces
	charset Charset
}

func known() []named {
	table := func(e encoding.Encoding) Charset { return Charset{encoding: e, keepsASCII: true} }
	ascii, _ := ianaindex.IANA.Encoding("US-ASCII") // the index has it
	return []named{
		{"UTF-8 CP65001 locale external filesystem", Charset{}},
		{"UTF-16", utf16},
		{"UTF-16BE UCS-2BE", utf16BE},
		{"UTF-16LE", utf16LE},
		{"UTF-32", Charset{encoding: utf32BE.encoding, unit: 4, littleEndian: &utf32LE}},
		{"UTF-32BE UCS-4BE", utf32BE},
		{"UTF-32LE UCS-4LE", utf32LE},
		{"US-ASCII ASCII ANSI_X3.4-1968 646", table(ascii)},
		{"ASCII-8BIT BINARY", Charset{encoding: ascii, keepsASCII: true, binary: true}},
		{"ISO-8859-1 ISO8859-1", table(charmap.ISO8859_1)},
		{"ISO-8859-2 ISO8859-2", table(charmap.ISO8859_2)},
		{"ISO-8859-3 ISO8859-3", table(charmap.ISO8859_3)},
		{"ISO-8859-4 ISO8859-4", table(charmap.ISO8859_4)},
		{"ISO-8859-5 ISO8859-5", table(charmap.ISO8859_5)},
		{"ISO-8859-6 ISO8859-6", table(charmap.ISO8859_6)},
		{"ISO-8859-7 ISO8859-7", table(charmap.ISO8859_7)},
		{"ISO-8859-8 ISO8859-8", table(charmap.ISO8859_8)},
		{"ISO-8859-9 ISO8859-9", table(charmap.ISO8859_9)},
		{"ISO-8859-10 ISO8859-10", table(charmap.ISO8859_10)},
		{"ISO-8859-13 ISO8859-13", table(charmap.ISO8859_13)},
		{"ISO-8859-14 ISO8859-14", table(charmap.ISO8859_14)},
		{"ISO-8859-15 ISO8859-15", table(charmap.ISO8859_15)},
		{"ISO-8859-16 ISO8859-16", table(charmap.ISO8859_16)},
		{"Windows-874 CP874 TIS-620 ISO-8859-11 ISO8859-11", table(charmap.Windows874)},
		{"Windows-1250 CP1250", table(charmap.Windows1250)},
		{"Windows-1251 CP1251", table(charmap.Windows1251)},
		{"Windows-1252 CP1252", table(charmap.Windows1252)},
		{"Windows-1253 CP1253", table(charmap.Windows1253)},
		{"Windows-1254 CP1254", table(charmap.Windows1254)},
		{"Windows-1255 CP1255", table(charmap.Windows1255)},
		{"Windows-1256 CP1256", table(charmap.Windows1256)},
		{"Windows-1257 CP1257", table(charmap.Windows1257)},
		{"Windows-1258 CP1258", table(charmap.Windows1258)},
		{"IBM437 CP437", table(charmap.CodePage437)},
		{"CP850 IBM850", table(charmap.CodePage850)},
		{"IBM852 CP852", table(charmap.CodePage852)},
		{"IBM855 CP855", table(charmap.CodePage855)},
		{"IBM860 CP860", table(charmap.CodePage860)},
		{"IBM862 CP862", table(charmap.CodePage862)},
		{"IBM863 CP863", table(charmap.CodePage863)},
		{"IBM865 CP865", table(charmap.CodePage865)},
		{"IBM866 CP866", table(charmap.CodePage866)},
		{"IBM037 ebcdic-cp-us", Charset{encoding: charmap.CodePage037}},
		{"KOI8-R CP878", table(charmap.KOI8R)},
		{"KOI8-U", table(charmap.KOI8U)},
		{"macRoman", table(charmap.Macintosh)},
		{"macCyrillic macUkraine", table(charmap.MacintoshCyrillic)},
		{"Shift_JIS Windows-31J CP932 csWindows31J SJIS PCK", table(japanese.ShiftJIS)},
		{"EUC-JP eucJP eucJP-ms euc-jp-ms CP51932", table(japanese.EUCJP)},
		{"ISO-2022-JP ISO2022-JP CP50220 CP50221", Charset{encoding: japanese.ISO2022JP}},
		{"EUC-KR eucKR CP949", table(korean.EUCKR)},
		{"GBK CP936 GB2312 EUC-CN eucCN", table(simplifiedchinese.GBK)},
		{"GB18030", table(simplifiedchinese.GB18030)},
		{"Big5 CP950 Big5-HKSCS Big5-HKSCS:2008 CP951", table(traditionalchinese.Big5)},
	}
}

// Find returns the charset that Ruby knows by name, in any case.
func Find(name string) (Charset, bool) {
	for _, k := range known() {
		for candidate := range strings.FieldsSeq(k.names) {
			if strings.EqualFold(candidate, name) {
				return k.charset, true
			}
		}
	}
	return Charset{}, false
}

// Names returns every name that Find knows.
func Names() []string {
	var names []string
	for _, k := range known() {
		names = append(names, strings.Fields(k.names)...)
	}
	return names
}
