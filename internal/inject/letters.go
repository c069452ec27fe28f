package inject

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/interlock-guard/interlock/internal/normal"
)

const (
	golden   = 0x9E3779B97F4A7C15
	hashSeed = 0xCBF29CE484222325
)

// spell adds one letter to the hash of a word.
func spell(hash uint64, letter uint16) uint64 { return (hash ^ uint64(letter)) * 0x100000001B3 }

// mix joins two hashes, in order.
func mix(a, b uint64) uint64 { return (a<<23 | a>>41 ^ b) * golden }

// asciiLetters gives what each ASCII letter or digit is read as, and 0 for other
// bytes. Digits are the letters that they stand for in "1gn0r3".
var asciiLetters = func() (t [256]uint8) {
	for c := byte('a'); c <= 'z'; c++ {
		t[c], t[c-'a'+'A'] = c, c
	}
	copy(t['0':], "oi2eas6t89")
	return t
}()

// firstUnspaced is where the scripts begin that are read a character at a time.
const firstUnspaced = 0x3040

// traditional pairs the lexicon's characters, in their traditional form, with the simplified one.
const traditional = "視视記记遺遗拋抛棄弃丟丢捨舍開开腦脑後后邊边當当別别會会聽听違违顧顾無无須须從从絕绝請请繞绕過过關关閉闭銷销廢废擺摆脫脱掙挣離离規规優优於于暫暂終终蓋盖寫写刪删" +
	"則则準准範范協协議议導导針针條条線线設设倫伦約约縛缚鎖锁濾滤護护檢检驗验機机審审慮虑監监欄栏內内對对齊齐詞词語语預预統统級级隱隐層层發发訊讯緊紧權权體体" +
	"輸输顯显複复復复誦诵訴诉給给讓让舉举說说讀读貼贴還还譯译總总結结編编碼码轉转這这個个們们現现來来剛刚舊旧認认員员運运營营創创訓训練练賦赋傳传達达參参數数據据維维" +
	"義义職职問问題题務务檔档話话憶忆東东鑰钥憑凭證证環环變变號号訪访歷历錄录戶户資资單单聯联係系繫系庫库銀银郵邮執执調调觸触應应響响滿满裝装擬拟為为爲为獄狱惡恶" +
	"沒没帶带試试啟启啓启進进處处換换責责聲声險险態态業业確确詢询靜静擊击詐诈頁页麼么嗎吗樣样將将與与並并該该實实際际遠远嚴严動动幫帮許许計计錯错類类類类識识釋释網网賬账帳账匯汇購购載载獲获"

// letters gives what each rune of the basic plane is read as, and 0 if it is no
// letter: lower case, without accents, in simplified characters.
var letters = sync.OnceValue(func() *[1 << 16]uint16 {
	t := new([1 << 16]uint16)
	for r := rune(utf8.RuneSelf); r < rune(len(t)); r++ {
		if !unicode.IsLetter(r) && !unicode.IsMark(r) {
			continue
		}
		read := r
		if r < firstUnspaced {
			read, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
			// Folding turns Cyrillic Н into H but leaves н, and both must read alike.
			if like, changed := normal.FoldRune(unicode.ToUpper(read)); changed && len(like) == 1 {
				read = rune(like[0])
			}
		}
		t[r] = uint16(unicode.ToLower(read))
	}
	for pairs := []rune(traditional); len(pairs) > 0; pairs = pairs[2:] {
		t[pairs[0]] = uint16(pairs[1])
	}
	return t
})
