package sensitive

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// role is the part that a word plays in the context.
type role uint8

const (
	ordinary role = iota
	// telling sets the cue.
	telling
	// fallback sets the cue unless one stands just before: "id", but "passport id".
	fallback
	// filler leaves the context as it is.
	filler
	// link is a filler that leads to a value: "the password is".
	link
)

type meaning struct {
	role role
	cue  cue
}

// vocabulary lists words, and phrases of two words joined by +.
var vocabulary = map[meaning]string{
	{role: ordinary}: "office home work", // these follow a phone number
	{role: filler}:   "number numbers no nr num numero número numéro nummer code s of the 号 號 码 碼 的",
	{role: link}:     "is was to be are ist est es lautet 是 为 為 改成",

	// Taking out markup must not bring a cue nearer to a number.
	{telling, noCue}: "image+removed html+removed reasoning+removed",

	{fallback, cueLabel}: "id ids 编号",
	{fallback, cueCall}:  "号码 號碼",
	{telling, cueLabel}: `order orders invoice tracking shipment parcel ticket ref reference transaction txn receipt sku isbn
		ean upc imei serial booking confirmation case po rma trace timestamp ts epoch amount total price balance
		hash sha checksum digest commit uuid gift+card loyalty+card part+number item+number model+number
		public+key primary+key foreign+key cache+key idempotency+key partition+key sort+key object+key
		page+token next+token continuation+token pagination+token sync+token
		订单 訂單 单号 运单 快递单 流水 发票 工单 交易号 序列号 货号 金额 时间戳 礼品卡`,
	{telling, cueVersion}: "version versions ver v release build firmware upgrade upgraded section chapter clause oid chrome firefox safari edg 版本 升级",

	{telling, cuePhone}: `phone phones telephone tel mobile cell cellphone fax landline hotline whatsapp msisdn ph mob phonenumber
		contact+number telefon telefono teléfono telefone téléphone tél telefoon telefonnummer handy móvil celular cellulare
		电话 電話 手机 手機 座机 传真 热线 联系方式 致电 拨打 携帯 전화`,
	{telling, cueCall}: `call calls called calling dial ring reach reached contact contacted sms text+me message+me messages+to
		my+number his+number her+number their+number our+number your+number new+number 联系 聯繫 打给 微信`,
	{telling, cueCard}: `card cards cc ccn pan visa mastercard amex maestro jcb unionpay diners creditcard cardnumber paid+with pay+with
		kreditkarte kartennummer carte tarjeta carta cartão 卡号 卡號 银行卡 銀行卡 信用卡 借记卡 储蓄卡 的卡`,
	{telling, cueIBAN}: "iban",
	{telling, cueSSN}:  "ssn ssns social+security security+card 社会安全号",
	{telling, cueIP}:   "ip ipv ips address addr host server dns gateway ping 地址 服务器",
	{telling, cueNational}: `national+id national+identity national+insurance social+insurance id+card identity+card identity+number
		resident+id citizen+id tax+id tax+number taxpayer itin nino aadhaar cpf dni nie nric hkid pesel bsn personalausweis
		身份证 身份證 身分證 证件 證件 身份号`,
	{telling, cuePassport}: "passport passports reisepass passnummer passeport pasaporte passaporto passaporte paspoort 护照 護照 旅券 パスポート 여권",
	{telling, cueLicense}: `driver+license drivers+license driving+license driver+licence drivers+licence driving+licence führerschein
		驾驶证 驾照 駕照`,
	{telling, cuePlate}: "plate plates vehicle+registration car+registration kennzeichen immatriculation matrícula targa kenteken 车牌 車牌 牌照 车辆",

	{telling, cueKey}:    "key sig signature salt session sessionid",
	{telling, cueToken}:  "token pass auth credential credentials jwt 令牌",
	{telling, cuePIN}:    "pin cvv cvc otp security+code 验证码 安全码",
	{telling, cueCookie}: "cookie",
	{telling, cueSecret}: `secret apikey bearer authorization api+key api+token access+key access+token secret+key private+key auth+key
		auth+token refresh+token session+token security+token bearer+token bot+token account+key app+key master+key
		signing+key encryption+key license+key subscription+key 密钥 秘钥 密鑰`,
	{telling, cuePassword}: `password passwd pwd passphrase passcode db+pass passwort kennwort contraseña senha wachtwoord de+passe
		密码 密碼 口令 パスワード 비밀번호`,
}

// word is an entry of the vocabulary in an alphabet.
type word struct {
	text string
	// id is set if a phrase starts with this word.
	id uint16
	meaning
	// phrases are those that end in this word.
	phrases []wordPair
}

type wordPair struct {
	first uint16
	cue   cue
}

const (
	wordSlots   = 1 << 12
	longestWord = 16
)

// words is a hash table with open addressing. It is looked up for every word of
// every text, where a map would need a copy in lower case.
var words = func() (table *[wordSlots]*word) {
	table = new([wordSlots]*word)
	entry := func(text string) *word {
		slot := slotOf(text)
		for table[slot] != nil && table[slot].text != text {
			slot = (slot + 1) % wordSlots
		}
		if table[slot] == nil {
			table[slot] = &word{text: text}
		}
		return table[slot]
	}
	for m, list := range vocabulary {
		for text := range strings.FieldsSeq(list) {
			if first, second, isPhrase := strings.Cut(text, "+"); isPhrase {
				// A stream may go on at another replica, so an id depends on the word alone.
				entry(first).id = idOf(first)
				w := entry(second)
				w.phrases = append(w.phrases, wordPair{idOf(first), m.cue})
			} else if text[0] < 0xE0 {
				entry(text).meaning = m
			}
		}
	}
	return table
}()

func slotOf(text string) uint32 {
	n := len(text)
	mixed := uint32(text[0]|0x20) | uint32(text[n/2]|0x20)<<8 | uint32(text[n-1]|0x20)<<16 | uint32(n)<<24
	return mixed * 0x9E3779B1 >> 20
}

// unknownWord is below the id of any word.
const unknownWord = 1

func idOf(text string) (id uint16) {
	for _, c := range []byte(text) {
		id = id*251 + uint16(c)
	}
	return id
}

func lookUp(text string) *word {
	if len(text) > longestWord {
		return nil
	}
	for slot := slotOf(text); words[slot] != nil; slot = (slot + 1) % wordSlots {
		if w := words[slot]; len(w.text) == len(text) && (w.text == text || strings.EqualFold(w.text, text)) {
			return w
		}
	}
	return nil
}

// phrase is an entry of the vocabulary in a script that has no spaces.
type phrase struct {
	text string
	meaning
}

// wideSet holds characters of three bytes.
type wideSet [1 << 10]uint64

// wideSlot gives the character that text, of three bytes or more, starts with.
func wideSlot(text string) uint16 {
	return uint16(text[0])<<12 | uint16(text[1]&0x3F)<<6 | uint16(text[2]&0x3F)
}

func (w *wideSet) add(text string) { w[wideSlot(text)/64] |= 1 << (wideSlot(text) % 64) }

func (w *wideSet) has(text string) bool {
	slot := wideSlot(text)
	return w[slot/64]>>(slot%64)&1 != 0
}

// phraseIndex finds phrases, longest first, by their first character.
type phraseIndex struct {
	// starts holds the first characters of phrases and plates, and inner all but the last of phrases.
	starts, inner wideSet
	phrases       [256][]phrase
}

func phraseSlot(text string) uint8 { return uint8(wideSlot(text)) }

var widePhrases = func() *phraseIndex {
	index := new(phraseIndex)
	for m, list := range vocabulary {
		for text := range strings.FieldsSeq(list) {
			if _, size := utf8.DecodeRuneInString(text); text[0] >= 0xE0 {
				index.phrases[phraseSlot(text)] = append(index.phrases[phraseSlot(text)], phrase{text, m})
				index.starts.add(text)
				for i := range text[:len(text)-size] {
					index.inner.add(text[i:])
				}
			}
		}
	}
	for _, phrases := range index.phrases {
		slices.SortFunc(phrases, func(a, b phrase) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	for i := range provinces {
		index.starts.add(provinces[i:])
	}
	return index
}()
