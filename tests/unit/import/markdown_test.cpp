#include "operations/import/text_file.h"
#include "support/basics.h"

namespace postern {
namespace {

std::string titlesOf(const Strings& lines, bool keeps_whole = false) {
  Strings titles;
  for (const DocumentPart& part : splitDocument(lines, "file", true, keeps_whole))
    titles.push_back(part.title);
  return join(titles, " | ");
}

TEST(Markdown, TakesTheTitleFromFrontMatterThenAHeadingThenTheFile) {
  EXPECT_EQ(titlesOf({"---", "title: 'Front'", "---", "# Heading"}), "Front");
  EXPECT_EQ(titlesOf({"Words first.", "", "## Heading ##"}), "Heading");
  EXPECT_EQ(titlesOf({"```", "# code", "```"}), "file");
}

TEST(Markdown, LeavesFrontMatterOutOfTheBody) {
  EXPECT_EQ(splitDocument({"---", "tags: a", "---", "Body."}, "file", true, false).at(0).body,
            "Body.");
}

TEST(Markdown, CutsALongFileAtItsHeadingsUnlessItIsKeptWhole) {
  const std::string words(4000, 'x');
  const Strings lines{"# Gift policy", words, "## Refunds", words};

  EXPECT_EQ(titlesOf(lines), "Gift policy | Gift policy: Refunds");
  EXPECT_EQ(titlesOf(lines, true), "Gift policy");
}

TEST(Markdown, GivesNoPartForAFileWithoutWords) { EXPECT_EQ(titlesOf({"", "  "}), ""); }

}  // namespace
}  // namespace postern
