#include "base/json.h"
#include "support/basics.h"

namespace postern {
namespace {

TEST(Json5, ReadsEveryFormOfTheGrammar) {
  const JsonFile file =
      must(parseJson5File("f",
                          "\uFEFF// A note.\r\n{ name: 'Task', /* more */ $_é1: "
                          "\"it's\", 'a\"b': 'x\\'\\\r\ny\\x41\\u00e9\\ud83d\\ude00"
                          "\\v\\0\\q',\u00A0\\u0061: [+1, .5, 5., -0x1F, 1e2, "
                          "-Infinity, NaN, 9007199254740993,], null: true, }"));
  EXPECT_EQ(file.root, must(parseJson(R"({"name": "Task", "$_é1": "it's", "null": true,
    "a\"b": "x'yAé😀\u000b\u0000q", "a": [1, 0.5, 5.0, -31, 100, null, null, 9007199254740993]})")));
  EXPECT_EQ(file.position("/name"), "f:2:3");
}

TEST(Json5, NamesThePlaceOfAMistake) {
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {"", "f:1:1: Expected a value"},
           {"{a: 1\n b: 2}", "f:2:2: Expected a comma or }"},
           {"{a: 1, 'a': 2}", "f:1:8: The key \"a\" appears twice"},
           {"{a: Task}", "f:1:5: Expected a value"},
           {"{“a”: 1}", "f:1:2: Expected a key. Use straight quotes."},
           {"[01]", "f:1:2: Expected a value"},
           {"[,]", "f:1:2: Expected a value"},
           {"['a\nb']", "not closed"},
           {"['\\", "escape"},
           {"['\\ud83d']", "escape"},
           {"{} /*", "never closed"},
           {"{} {}", "Expected the end"},
           {"['\xE9']", "UTF-8"},
           {std::string(100'000, '['), "nested deeper"}})
    EXPECT_THAT(refusal(parseJson5File("f", text)), HasSubstr(words)) << text.substr(0, 20);
}

}  // namespace
}  // namespace postern
