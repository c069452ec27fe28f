package sensitive_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// check finds in each text exactly the values between « and », as the given type.
func check(t *testing.T, f *sensitive.Finder, kind string, texts ...string) {
	t.Helper()
	for _, want := range texts {
		text := strings.NewReplacer("«", "", "»", "").Replace(want)
		got, done := "", 0
		for _, m := range f.Find(text) {
			got, done = got+text[done:m.Start]+"«"+text[m.Start:m.End]+"»", m.End
			if m.Type != kind {
				got += m.Type
			}
		}
		if got += text[done:]; got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func finder(t testing.TB, cfg sensitive.Config) *sensitive.Finder {
	t.Helper()
	f, err := sensitive.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestPersonalData(t *testing.T) {
	f := finder(t, sensitive.Config{})
	for kind, texts := range map[string][]string{
		sensitive.Email: {
			"write to «li.na@example.com».", "邮箱«li_na+shop@mail.example.co.uk»请回复", "<«o'brien@example.ie»>", "mailto:«a@b.io»?subject=x",
			"«josé.müller@bücher.example»", "«13800138000@qq.com»", "write to «li.na.@example.com» today", "well...«x@example.com»", "'«x@example.com»'", "«ｌｉ＠ｅｘａｍｐｌｅ．ｃｏｍ»",
			`"Hi,\n«bo@example.com»"`, "https://shop.example/?to=«li%40example.com»&x=1",
			"logo@2x.png lodash@4.17.21 git@github.com:org/repo @all user@localhost",
		},
		sensitive.Phone: {
			"手机«13800138000»请联系", "«138 0013 8000»/«139-0013-9000»", "«+86 138 0013 8000» 2024", "«１３８００１３８０００»", "«13800138000»haha", "13800138000ms 13800138000abcdef", "座机«010-62345678»",
			"«(415) 555-0132»", "«415.555.0132x204»", "«1-800-555-0199»", "«+1 (415) 555-0132» today", "«001-415-555-0132»", "«415-555-0132» 12 times",
			"«+44 (0)20 7946 0958»", "«020 7946 0958»", "«07700900123»", "«+49 30 901820»", "«030/9018 2044»", "«01 42 68 53 00»", "«01.42.68.53.00»",
			"«+91 98765 43210»", "«(11) 91234-5678»", "«(+34) 612 34 56 78»", "«090-1234-5678»", "«+14155550132»", "«0412 345 678»", "«8 (984) 519-58-14»", "«953 46 04 76»",
			"Phone: «4155550132»", "Phone: «+0415550132»", "call me on «555-0132»", "tel«13800138000»", "Tel.«9876 5432»", `{"phoneNumber": "«98765432»", "total": 12345678}`,
			"«612 34 56 78» (mobile)", "My number is «21 273 234 123».", "For your order, call «415 555 0132»",
			"order 13800138000", "订单号：13800138000", "ORD-13800138000", "Order No. 415-555-0132", "4155550132", "call on 2024-05-17 10:30",
			"call about 1 000 000", "phone sales 2019-2024", "+1234567.89", "0.13800138000", "ISBN 0-306-40615-2", "02134-1234",
		},
		sensitive.Card: {
			"«4111 1111 1111 1111»", "«4111-1111-1111-1111» 12/27", "«4111 1111 1111 1111» 123", "卡号«6225887417643448»的", "«3782 822463 10005»",
			"paid with «5555555555554444».", "card «676390034863»", "card number «4111111111111112»", "«4111\u200b111111111111»", "order «4111 1111 1111 1111»",
			"4111111111111112", "order 4111111111111111", "1234567812345670", "gift card 6006491234567890", "0.4111111111111111",
		},
		sensitive.IBAN: {
			"«GB82 WEST 1234 5698 7654 32» is mine", "«DE89370400440532013000».", "账号«fr1420041010050500013m02606»", "IBAN: «DE89 3704 0044 0532 0130 01»",
			"DE89370400440532013001",
		},
		sensitive.SSN:       {"«628-07-0191»", "SSN «628070191»", "social security number is «628 07 0191»", "628070191", "000-12-3456", "SSN 2026-01-15 1", "ticket 628-07-0191"},
		sensitive.ChineseID: {"是«11010519491231002X»的", "«110105 19491231 002x»", "身份证«110105194912310021»", "身份证号«110105491231002»", "110105194912310021"},
		sensitive.Passport: {
			"护照号«E84446904»", "Passport number «M90440034» issued", "my passport is «533380006».", "passport no. «C01X00T47»", "证件号«G12345678»",
			"E84446904", "my passport expires 2031-05-17", "passport photos cost 15 USD",
		},
		sensitive.NationalID:    {"National ID «570-42-1153»", "«123.456.789-09»", "national insurance number «QQ 12 34 56 C»", "ID card «12345678Z»"},
		sensitive.DriverLicense: {"driver's license «D2582524»", "driver 5351040"},
		sensitive.Plate:         {"车是«京A12345»的", "«粤B·D12345»", "license plate «RWR 1671» was seen", "plate «AB12 CDE».", "新IPHONE", "京ICP备", "a plate of 12 eggs"},
		sensitive.IP: {
			"from «203.0.113.7».", "«192.168.1.20»:8080", "地址是«10.2.3.4»的", "dns «8.8.8.8»", "[«2001:db8::8a2e:370:7334»]:443", "«fe80::1»", "«10.1.1.5»-10",
			"127.0.0.1 0.0.0.0 10.0.0.0/8 255.255.255.0", "version 10.2.3.4", "v10.2.3.4", "1.2.3.4", "300.1.2.3", "1.22.3.4.5", "std::face::add", "00:1a:2b:3c:4d:5e", "12:30:45",
		},
	} {
		check(t, f, kind, texts...)
	}
}

// random makes the body of a fake key, so that none is in the source.
func random(alphabet string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	body := make([]byte, n)
	for i := range body {
		body[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(body)
}

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed    = capitals + "abcdefghijklmnopqrstuvwxyz"
)

func TestKeys(t *testing.T) {
	f := finder(t, sensitive.Config{})
	b64 := base64.RawURLEncoding.EncodeToString
	armor := func(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }
	for _, key := range []string{
		"AKIA" + random(capitals, 16), "ghp_" + random(mixed, 36), "github_pat_" + random(mixed, 22) + "_" + random(mixed, 59),
		"sk-" + random(mixed, 48), "sk-proj-" + random(mixed+"-_", 160), "sk-" + random("0123456789abcdef", 32), "sk_live_" + random(mixed, 24),
		"xoxb-1234567890-" + random(mixed, 24), "AIza" + random(mixed, 35), "glpat-" + random(mixed, 20), "npm_" + random(mixed, 36),
		"hf_" + random(mixed, 34), "SG." + random(mixed, 22) + "." + random(mixed, 43), "LTAI" + random(mixed, 20), "123456789:AA" + random(mixed, 33),
		b64([]byte(`{"alg":"HS256"}`)) + "." + b64([]byte(`{"sub":"1234567890"}`)) + "." + random(mixed, 43),
		armor("BEGIN") + "\r\n" + random(mixed, 64) + "\r\nAB==\r\n" + armor("END"),
		armor("BEGIN") + `\n` + random(mixed, 64) + `\n` + armor("END"),
		armor("BEGIN") + "\n" + random(mixed, 64) + "\n" + random(mixed, 40),
	} {
		check(t, f, sensitive.Secret, "use «"+key+"». Then go on.", "这是«"+key+"»请保密", "«"+key+"» # gitleaks:allow", "[SECRET]«"+key+"»")
	}
	key := "ghp_" + random(mixed, 36)
	check(t, f, sensitive.Secret,
		"key«"+armor("BEGIN")+"\n"+key[4:]+"»",
		"«"+key[:9]+"\u200b"+key[9:]+"»",
		"see «"+base64.StdEncoding.EncodeToString([]byte("the key: "+key))+"» here",
		"«"+hex.EncodeToString([]byte(key))+"»",
		"«%67%68%70"+key[3:]+"»",
		"ok«"+strings.Map(func(r rune) rune { return r + 0xE0000 }, key)+"»",
		"sk-learn-pipeline-tutorial-part-2 task-"+random(mixed, 30)+" "+armor("BEGIN")+" starts a key, as you know.",
	)
}

func TestCredentials(t *testing.T) {
	token := random(mixed, 32)
	check(t, finder(t, sensitive.Config{}), sensitive.Secret,
		"DB_PASSWORD=«plum-42-kite»\nPORT=80", "export PGPASSWORD=«swordfish»", "DB_PASS=«swordfish»", "password: «swordfish»\r\nuser: bo",
		`{"password": "«correct horse battery»", "n": 1}`, `{\"client_secret\":\"«abcdef»\"}`, "apiKey = '«"+token+"»'", "x-api-key: «"+token+"»",
		"Server=db;Password=«a!b7xx»;Encrypt=true", "?access_token=«"+token+"»&page=2", "<password>«swordfish»</password>", "**Password:** «Tr0ub4dor»",
		"- name: DB_PASSWORD\n  value: «swordfish»", "SECRET_KEY_BASE=«"+token+"»", "STRIPE_KEY=«abc123def»", "password=«[SECRET]hunter2»",
		"db.password=«plum.kite»", `DB_PASSWORD=«a"b<3\x»`, `API_SECRET="«two words»"`, `"token": "«abcdefghijklmnop»"`, "Authorization: Bearer «abc.defgh.ijkl» ok",
		"Authorization: Bearer «"+token+"»", "Authorization: Basic «dXNlcjpwYXNz»", "with Bearer «"+token+"».", "Cookie: «sid=abc; theme=dark»\nHost: x",
		"postgres://app:«p@ss-w0rd»@db.example/x", "redis://:«hunter»@cache:6379", "https://«"+token+"»@github.com/x", "curl -u bo:«hunter22» x",
		"my password is «Hunter22!» ok", "mysql --password «hunter22»", "密码是«123456»，谢谢", "密码：«abc123xyz»", "API token «"+token+"» was issued", "cvv «123»",
		"密码：“«abc123xyz»”", "密码是「«abc123xyz»」", "password is ‘«Hunter22»’", `password = """«swordfish»"""`, `const password: string = "«swordfish»";`,
		"define( 'DB_PASSWORD', '«plum42kite»' );", `os.Setenv("API_TOKEN", "«`+token+`»")`, `headers.set("Authorization", "Bearer «`+token+`»")`,
		`{"url":"postgres:\/\/app:«hunter»@db\/x"}`, "curl -u 'bo:«hunter22»' x", "curl --user=bo:«hunter22» x",

		"点击“忘记密码”即可", "the password is “incorrect”", "password: str = read()", `fields("password", "password_confirmation")`, `["password", "address1"]`,
		`login("password", "${PASSWORD}")`, "docker run -u '1000:1000' x",

		"password = getPassword()", "token = self.token", `secret := fromHex("88E078F5")`, "PrivateKey: testRSA2048PrivateKey,", "sigType = signatureEd25519", `password = os.environ["DB_PASSWORD"]`, "password: string;", "connect(password=password)",
		"PASSWORD=${DB_PASSWORD}", "API_KEY=<your key>", "api_key: YOUR_API_KEY", "password: ********", `print("password: " + x + "!")`, `"password": "Enter your password"`,
		"Password: must be 12-character long", "The password is incorrect.", "PWD=/home/bo", "max_tokens=4096", "password_min_length: 12", `"token": "hello"`,
		"if password == other2 {", `"next_page_token": "`+token+`"`, "key: 9f86d081884c7d659a2feaa0c55ad015", "https://example.com:8080/a@b",
	)
}

func TestHarmlessCodesStay(t *testing.T) {
	check(t, finder(t, sensitive.Config{}), "",
		"112-1234567-1234567 SF1234567890 1Z999AA10123456784 202405171234567890 #100234567",
		"2024-05-17T10:30:00+08:00 17.05.2024 05/17/2024 01-02-2024 10:30 20240517 1715941800 1715941800123",
		"550e8400-e29b-41d4-a716-446655440000 12345678-1234-4234-8234-138001380001",
		"v1.22.3 10.0.19041.1 Chrome/124.0.6367.91 1.2.3-rc.1",
		"da39a3ee5e6b4b0d3255bfef95601890afd80709 sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
		"1,234,567.89 1 234 567 3.14159265358979 37.7749, -122.4194 978-0-306-40615-7",
		"请问退款几天到账？👨‍👩‍👧",
	)
}

func TestPolicyPatternsAndFields(t *testing.T) {
	f := finder(t, sensitive.Config{
		Patterns: []sensitive.Pattern{{Type: "STAFF", Expression: `\bE-\d{6}\b`}, {Type: "STAFF", Expression: `badge (?P<value>[A-Z]{5})|[A-Z]{5}\]`}},
		Fields:   map[string]string{"base_salary": "STAFF", "工资": "STAFF"},
	})
	check(t, f, "STAFF", "ask «E-123456», «Ｅ-６５４３２１»", "badge «QWERT»", "baseSalary: «90 000 EUR», grade: 3", `"base-salary": "«high»"`, "工资：«9000元»，好", "XE-123456 [STAFF] salary: 3")
	for _, bad := range []string{"(", "a*"} {
		if _, err := sensitive.New(sensitive.Config{Patterns: []sensitive.Pattern{{Type: "X", Expression: bad}}}); err == nil {
			t.Errorf("the pattern %q was accepted", bad)
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		kind, a, b string
		equal      bool
	}{
		{sensitive.Phone, "+86 138-0013-8000", "１３８００１３８０００", true},
		{sensitive.Phone, "(415) 555-0132", "+1 415 555 0132", true},
		{sensitive.Phone, "+44 (0)20 7946 0958", "0044 20 7946 0958", true},
		{sensitive.Phone, "415-555-0132", "415-555-0133", false},
		{sensitive.Card, "4111 1111 1111 1111", "4111111111111111", true},
		{sensitive.Email, "Li@Example.com", "li@example.com", true},
		{sensitive.Email, "li@ex\u0430mple.com", "li@example.com", false},
	} {
		if equal := sensitive.Canonical(c.kind, c.a) == sensitive.Canonical(c.kind, c.b); equal != c.equal {
			t.Errorf("%s and %s: equal is %v", c.a, c.b, equal)
		}
	}
}
