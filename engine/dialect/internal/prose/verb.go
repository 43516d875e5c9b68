package prose

import "strings"

// intent is what a verb does to the paths and commands that follow it.
type intent uint8

const (
	unknown intent = iota
	creates
	edits
	// removes edits the file that it takes something from.
	removes
	reads
	// runs reads its paths, and runs its commands.
	runs
	forbids
)

func (i intent) writes() bool { return i == creates || i == edits || i == removes }

// changes reports whether the verb needs its file to exist.
func (i intent) changes() bool { return i == edits || i == removes }

var verbs = func() map[string]intent {
	all := map[string]intent{}
	for meaning, list := range map[intent]string{
		creates: `create add write implement define generate scaffold build introduce initialize initialise init
			setup set author draft new append insert document record export copy port save put place declare`,
		edits: `modify update edit change refactor rewrite extend fix patch replace rename wire integrate register
			configure bump regenerate adjust enhance improve convert migrate enable disable expand simplify
			reconcile promote apply hook connect expose amend revise overwrite tweak upgrade`,
		removes: `remove delete drop strip move extract split deprecate`,
		reads: `read review inspect examine study reference consult see look audit investigate analyze analyse
			understand identify locate search compare follow mirror keep preserve leave reuse use import load
			list explore research browse visit open note revisar leer ler lire`,
		runs:    `run re-run rerun execute verify confirm ensure check validate assert test running perform`,
		forbids: `not never don't avoid without`,
	} {
		for verb := range strings.FieldsSeq(list) {
			all[verb] = meaning
		}
	}
	return all
}()

// scriptVerbs are looked for inside runs of Chinese, Japanese and Korean, in this order.
var scriptVerbs = []struct {
	meaning intent
	parts   []string
}{
	{forbids, strings.Fields("不要 不得 禁止 不修改 不改 无需 しない")},
	{creates, strings.Fields("创建 新建 新增 添加 编写 实现 定义 写入 生成 记录 初始化 建立 創建 撰寫 編寫 實作 實現 定義 寫入 補上 补充 加入 增加 作成 追加 実装 記述 생성 추가 작성 구현")},
	{edits, strings.Fields("修改 更新 编辑 重写 重构 替换 修复 注册 扩展 改为 调整 扩充 調整 擴充 擴展 編輯 重寫 重構 替換 修復 註冊 改為 変更 修正 編集 수정 변경 업데이트")},
	{removes, strings.Fields("删除 移除 刪除 削除 삭제 제거")},
	{runs, strings.Fields("运行 执行 验证 确认 确保 检查 驗證 確保 檢查 執行 実行 確認 検証 실행 확인 검증")},
	{reads, strings.Fields("参考 参照 参见 见 读 保持 保留 复用 对齐 查看 參考 參照 見 讀 沿用 匯入 調査 참고 참조")},
}

func scriptIntent(text string) intent {
	for _, verb := range scriptVerbs {
		if ContainsAny(text, verb.parts...) {
			return verb.meaning
		}
	}
	return unknown
}

// Words after which a verb starts a new clause.
var clauseOpeners = setOf("and then or also first finally now manually must should please do + & /")

// verbAt returns the intent of sentence[i] if it stands where a verb does:
// many of these words are nouns elsewhere ("the test", "a list").
func verbAt(sentence []token, i int) intent {
	t := sentence[i]
	if t.aside {
		return unknown
	}
	if t.kind == script {
		return scriptIntent(t.text)
	}
	first, _, _ := strings.Cut(t.lower, "/")
	meaning := verbs[first]
	isPath := first != t.lower && strings.Count(t.lower, "/")+strings.Count(t.lower, ".") > 1 || strings.HasSuffix(t.lower, "/")
	if meaning == unknown || isPath {
		return unknown
	}
	if i == 0 {
		return meaning
	}
	previous := sentence[i-1]
	afterID := i <= 2 && previous.kind == word && strings.ContainsAny(previous.text, "0123456789")
	switch {
	case meaning == forbids:
		if previous.isWord("do", "must") || !t.isWord("not", "without") {
			return forbids
		}
	case t.lower == "running":
		return meaning
	case previous.kind == dash, afterID && verbs[sentence[0].lower] == unknown:
		return meaning
	case previous.kind == comma || clauseOpeners[previous.lower]:
		if !nounsInLists[t.lower] {
			return meaning
		}
	}
	return unknown
}

// After a comma or "and", these are mostly nouns: "create, read and list endpoints".
var nounsInLists = setOf("read list search load import note test open review audit reference look research build set new copy port")

// LeadsWithWrite reports whether text starts by asking for a change.
func LeadsWithWrite(text string) bool { return leadingIntent(text).writes() }

// LeadsWithCheck reports whether text starts by asking to look at or try something.
func LeadsWithCheck(text string) bool {
	meaning := leadingIntent(text)
	return meaning == runs || meaning == reads
}

func leadingIntent(text string) intent {
	tokens := tokenize(text[:min(len(text), maxName)])
	for i := range min(len(tokens), 4) {
		if meaning := verbAt(tokens, i); meaning != unknown {
			return meaning
		}
	}
	return unknown
}
