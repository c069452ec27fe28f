package sensitive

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
