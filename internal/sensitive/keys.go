package sensitive

import "strings"

// shortestKey is the length of the shortest key, or of its part before a slash.
const shortestKey = 11

// keyForm is a kind of key that announces itself by a prefix.
type keyForm struct {
	rule     string
	prefixes string
	body     class
	// shortest is the least length of the body.
	shortest int
}

const (
	base64Body = alnum | base64Mark
	dottedBody = urlSafe | dot
	pathBody   = urlSafe | base64Mark
)

var keyForms = []keyForm{
	{"aws-access-key", "AKIA ASIA ABIA ACCA", upper | digit, 16},
	{"aws-bedrock-key", "ABSK bedrock-api-key-", base64Body, 40},
	{"alibaba-access-key", "LTAI", alnum, 12},
	{"tencent-secret-id", "AKID", alnum, 28},
	{"volcengine-access-key", "AKLT", urlSafe, 30},
	{"google-api-key", "AIza", urlSafe, 30},
	{"google-oauth", "ya29. GOCSPX-", dottedBody, 20},
	{"github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", alnum | underscore, 20},
	{"gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glft- glagent- GR1348941", dottedBody, 20},
	{"model-api-key", "sk- xai- pplx- nvapi- tvly- sk_", urlSafe, 20},
	{"model-api-key", "gsk_ hf_ r8_ api_org_", alnum, 30},
	{"model-api-key", "lsv2_ pcsk_", urlSafe, 30},
	{"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", alnum, 10},
	{"slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxe.xoxp- xoxe.xoxb- xapp-", urlSafe, 10},
	{"webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/ discordapp.com/api/webhooks/ open.feishu.cn/open-apis/bot/v2/hook/", pathBody, 20},
	{"sendgrid-key", "SG.", dottedBody, 40},
	{"twilio-key", "SK", hexDigit, 32},
	{"mail-service-key", "key-", hexDigit, 32},
	{"mail-service-key", "xkeysib- xsmtpsib-", urlSafe, 40},
	{"registry-token", "npm_ rubygems_ CLOJARS_ AKCp", alnum, 30},
	{"registry-token", "pypi-AgE dckr_pat_ dckr_oat_", urlSafe, 20},
	{"shopify-token", "shpat_ shpca_ shppa_ shpss_", alnum, 32},
	{"square-token", "sq0atp- sq0csp-", urlSafe, 22},
	{"meta-token", "EAAA EAAB EAAC EAAG EAAM", alnum, 56},
	{"cloud-token", "dop_v1_ doo_v1_ dor_v1_ HRKU- fo1_ nfp_ sbp_ sb_secret_ pscale_tkn_ pscale_pw_ tskey- pul-", urlSafe, 24},
	{"databricks-token", "dapi", hexDigit, 32},
	{"vault-token", "hvs. hvb. hvr. dp.pt. dp.st.", dottedBody, 24},
	{"onepassword-token", "ops_eyJ", pathBody, 40},
	{"age-key", "AGE-SECRET-KEY-1", alnum, 50},
	{"atlassian-token", "ATATT3 ATCTT3", pathBody, 40},
	{"monitoring-token", "glsa_ glc_ sntrys_ sntryu_ NRAK- NRII- squ_ sqp_ sqa_", pathBody, 24},
	{"workspace-token", "lin_api_ ntn_ secret_", alnum, 40},
	{"workspace-token", "figd_ PMAK- pat-na1- pat-eu1-", urlSafe, 32},
	{"jwt", "eyJ", dottedBody, 24},
}

type keyPrefix struct {
	text string
	*keyForm
}

// keyPrefixes holds the prefixes by a hash of their first two bytes.
var keyPrefixes = func() (table [1024][]keyPrefix) {
	for i := range keyForms {
		for text := range strings.FieldsSeq(keyForms[i].prefixes) {
			slot := prefixSlot(text)
			table[slot] = append(table[slot], keyPrefix{text, &keyForms[i]})
		}
	}
	return table
}()

func prefixSlot(text string) uint { return (uint(text[0])*67 + uint(text[1])) % 1024 }

// key finds a key that starts at one of the words of the token text[i:end].
func (s *scanner) key(i, end int) int {
	if next := s.botToken(i, end); next > 0 {
		return next
	}
	for start := i; start+2 < end; start++ {
		for _, p := range keyPrefixes[prefixSlot(s.S[start:])] {
			if s.Has(start, p.text) {
				if next := s.keyEnd(start+len(p.text), p.keyForm); next > 0 {
					if count(s.S[i:start], digit) > 0 {
						start = i // what is joined to it could be a value too
					}
					return s.emit(Secret, p.rule, start, next)
				}
			}
		}
		for start < end && classes[s.S[start]]&joiner == 0 {
			start++
		}
	}
	return 0
}

// keyEnd returns the end of the key whose prefix ends at body, or 0.
func (s *scanner) keyEnd(body int, form *keyForm) int {
	const sample = 96
	head := s.S[body:s.span(body, form.body, sample)]
	if len(head) < form.shortest {
		return 0
	}
	switch form.rule {
	case "jwt":
		// Other base64 of JSON has no dots; a header can be long.
		const longestHeader = 1024
		if header := s.span(body, urlSafe, longestHeader); s.At(header) != '.' || classes[s.At(header+1)]&(urlSafe|dot) == 0 {
			return 0
		}
	case "aws-access-key", "twilio-key":
		if len(head) != form.shortest {
			return 0
		}
	case "model-api-key", "sendgrid-key", "cloud-token", "vault-token", "monitoring-token":
		// These prefixes also start names, such as sk-learn-pipeline-tutorial.
		if isWords(head) {
			return 0
		}
	}
	end := s.span(body, form.body, unbounded)
	for s.S[end-1] == '.' {
		end--
	}
	return end
}

// isWords reports whether text reads as a name: short parts, each of letters or of digits.
func isWords(text string) bool {
	const longestPart = 15
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '-' || r == '_' || r == '.' || r == '/' }) {
		if len(part) > longestPart || len(part) > 4 && !only(part[1:], lower) && !only(part, upper) && !only(part, digit) {
			return false
		}
	}
	return true
}

const botTokenMark = ":AA"

var credentialOptions = []string{"-u ", "--user ", "--user="}

// botToken finds Telegram's 123456789:AA…, also after "bot" in a URL.
func (s *scanner) botToken(i, end int) int {
	if !s.Has(end, botTokenMark) {
		return 0
	}
	id := strings.TrimPrefix(s.S[i:end], "bot")
	if stop := s.span(end+1, urlSafe, 40); only(id, digit) && stop-end > 33 {
		return s.emit(Secret, "telegram-token", end-len(id), stop)
	}
	return 0
}

// dashed reads what starts with a dash: a private key, or a command's option.
func (s *scanner) dashed(i int) int {
	if s.Has(i, armorStart) {
		return s.privateKey(i)
	}
	for _, option := range credentialOptions {
		if s.Has(i, option) {
			user := i + len(option)
			if c := s.At(user); c == '"' || c == '\'' {
				user++
			}
			colon := s.span(user, urlSafe|dot, maxToken)
			if s.At(colon) != ':' {
				return 0
			}
			return s.bareValue(colon+1, field{cue: cueToken, rule: "command-credentials"})
		}
	}
	return 0
}
