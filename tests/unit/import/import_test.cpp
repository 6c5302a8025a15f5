#include "operations/import/import.h"

#include <boost/algorithm/string/replace.hpp>

#include "sources/loading.h"
#include "support/sample_app.h"

namespace postern {
namespace {

constexpr const char* kImportSchema = R"(
  CREATE TABLE donor (id TEXT PRIMARY KEY, name TEXT NOT NULL, region TEXT);
  CREATE TABLE gift (id TEXT PRIMARY KEY, donor_id TEXT REFERENCES donor, day DATE,
    amount NUMERIC(10,2), monthly BOOLEAN, note TEXT);
  CREATE TABLE cell (id INTEGER PRIMARY KEY, day DATE, at DATETIME, amount NUMERIC(10,2),
    size REAL, count INTEGER, flag BOOLEAN, data JSON, loose);
  INSERT INTO donor (id, name) VALUES ('a', 'Ada'), ('b', 'Bo');)";

// The same two gifts as a clean file, and as they are stored.
constexpr std::string_view kHeader = "id,donor_id,day,amount,monthly,note\n";
constexpr std::string_view kFirst = "g1,a,2024-03-15,1234.50,true,Café\n";
constexpr std::string_view kSecond = "g2,b,2024-01-02,-20,false,\"x, \"\"y\"\"\"\n";
constexpr const char* kStored = "g1|a|2024-03-15|1234.5|1|Café\ng2|b|2024-01-02|-20|0|x, \"y\"";

std::string cleanFile() { return fmt::format("{}{}{}", kHeader, kFirst, kSecond); }

std::string cleanFileWith(const std::string& old_text, const std::string& new_text) {
  return boost::replace_all_copy(cleanFile(), old_text, new_text);
}

class Import : public testing::Test {
 protected:
  // Imports the text with the flags in `request`, and returns "ok" or the refusal's message.
  std::string load(const std::string& entity, const std::string& text) {
    must(writeFile(app.folder() / kConfigName, R"({"source": "sqlite:app.db"})"));
    const Config config = must(readConfig(app.folder()));
    request.entity = entity;
    request.file = app.folder() / "in.csv";
    must(writeFile(request.file, text));
    const ImportContext context{config,
                                {std::string(kDefaultTenant)},
                                "",
                                [&](const std::string& notice) { notices.push_back(notice); },
                                [](std::string_view, double) {}};
    const auto tally = importCsv(context, request);
    return tally ? "ok"
                 : boost::replace_all_copy(tally.error().message, request.file.string(), "in.csv");
  }

  std::string rowsOf(const std::string& sql) {
    Strings lines;
    for (const auto& row : must(must(app.database().prepare(sql)).rest())) {
      Strings cells;
      for (const Value& value : row) cells.push_back(loadedText(value));
      lines.push_back(join(cells, "|"));
    }
    return join(lines, "\n");
  }

  // Returns the gifts that a file loads or, if it is refused, the message and any that it left.
  std::string gifts(const std::string& text) {
    const std::string outcome = load("gift", text);
    return (outcome == "ok" ? "" : outcome) + rowsOf("SELECT * FROM gift ORDER BY id");
  }

  // Loads the cells as one column, and returns their values as SQL writes them, or the refusal.
  std::string column(const std::string& field, const Strings& cells) {
    std::string text = "id," + field;
    for (size_t i = 0; i < cells.size(); ++i)
      text += fmt::format("\n{},\"{}\"", i + 1, boost::replace_all_copy(cells[i], "\"", "\"\""));
    const std::string outcome = load("cell", text);
    const std::string values = rowsOf(fmt::format("SELECT quote({}) FROM cell ORDER BY id", field));
    return (outcome == "ok" ? "" : outcome) + boost::replace_all_copy(values, "\n", " ");
  }

  SampleApp app{kImportSchema};
  ImportRequest request{.encoding = "UTF-8"};
  Strings notices;
};

TEST_F(Import, ReadsACleanFile) { EXPECT_EQ(gifts(cleanFile()), kStored); }

TEST_F(Import, ReadsAByteOrderMarkAndCrlf) {
  EXPECT_EQ(gifts("\xEF\xBB\xBF" + cleanFileWith("\n", "\r\n")), kStored);
}

TEST_F(Import, ReadsCrAloneAndNoLastLineEnd) {
  EXPECT_EQ(gifts(std::string(trim(cleanFileWith("\n", "\r")))), kStored);
}

TEST_F(Import, ReadsSemicolonsAndDecimalCommas) {
  EXPECT_EQ(gifts("id;donor_id;day;amount;monthly;note\ng1;a;15.03.2024;1.234,50 €;ja;Café\n"
                  "g2;b;02.01.2024;-20,00 €;nein;\"x, \"\"y\"\"\""),
            kStored);
}

TEST_F(Import, ReadsTabsWithAnEmptyCell) {
  EXPECT_EQ(gifts("id\t\tdonor_id\tday\tamount\tmonthly\tnote\n"
                  "g1\t\ta\t3/15/2024\t$1,234.50\tY\tCafé\n"
                  "g2\t\tb\t1/2/2024\t($20.00)\tN\tx, \"y\""),
            kStored);
}

TEST_F(Import, ReadsTheSeparatorThatTheFirstLineDeclares) {
  EXPECT_EQ(gifts("sep=^\nid^donor_id^day^amount^monthly^note\ng1^a^45366^1234.5^1^Café\n"
                  "g2^b^45293^20-^0^x, \"y\""),
            kStored);
}

TEST_F(Import, SkipsATitleAndMatchesHeadingsInWords) {
  EXPECT_EQ(gifts(cleanFileWith(std::string(kHeader),
                                "\"Gifts\" by date,,\n# Exported: today\n,,\n"
                                "ID , Donor Id,DAY,Amount:,\"Month\nly\",Note\n")),
            kStored);
}

TEST_F(Import, SkipsBlankRowsARepeatedHeaderTotalsAndAFooter) {
  EXPECT_EQ(gifts(fmt::format("{0}{1}\n   \n,,,,,\n{0}{2}Grand Total (2 records),,,\"1,214.50\",,\n"
                              "\nMade by the CRM,,,,,\n",
                              kHeader, kFirst, kSecond)),
            kStored);
}

TEST_F(Import, SkipsUnitsUnderTheHeaderAndTotalsInWords) {
  EXPECT_EQ(gifts(cleanFileWith("\ng1", "\n,,(ISO),USD,,\ng1") +
                  "Total giving,,,1214.50,,\nTotal,2 donors,,,,"),
            kStored);
}

TEST_F(Import, ReadsRaggedRows) {
  EXPECT_EQ(gifts(boost::replace_all_copy(cleanFileWith("note", "note,extra"), "Café", "Café,,,")),
            kStored);
}

TEST_F(Import, LoadsOnlyTheRowsThatMatchEveryChosenColumn) {
  request.only = {"Donor ID=A", "donor_id=b", "monthly=true", "monthly=false"};
  EXPECT_EQ(gifts(cleanFile() + "g3,c,never,,true,\ng4,a,never,,no,"), kStored);
}

TEST_F(Import, SkipsACodeFence) { EXPECT_EQ(gifts("```csv\n" + cleanFile() + "```\n"), kStored); }

TEST_F(Import, ComposesAccentsAndUnwrapsGuardedText) {
  EXPECT_EQ(gifts(boost::replace_all_copy(cleanFileWith("é", "e\xCC\x81"), "g1", "=\"g1\"")),
            kStored);
}

TEST_F(Import, LoadsARowThatIsGivenTwiceOnce) {
  EXPECT_EQ(gifts(cleanFile() + "g1,a,2024-03-15,1234.5,yes,Café"), kStored);
}

TEST_F(Import, ReadsWindowsTextOnlyWhenTold) {
  const std::string text = cleanFileWith("é", "\xE9");
  EXPECT_EQ(gifts(text),
            "in.csv, line 2: this is not UTF-8 text. Save it as text in UTF-8 (in a spreadsheet, "
            "\"CSV UTF-8\"), or name its encoding, as in --encoding windows-1252 or --encoding "
            "utf-16.");
  request.encoding = "windows-1252";
  EXPECT_EQ(gifts(text), kStored);
}

TEST_F(Import, ReadsUtf16WhenTold) {
  std::string text = "\xFF\xFE";
  for (const char c : cleanFileWith("é", "\xE9")) text += {c, '\0'};
  request.encoding = "utf-16";
  EXPECT_EQ(gifts(text), kStored);
}

TEST_F(Import, PrefersAMappedColumnToOneOfTheFieldsName) {
  request.maps = {"who=donor_id", "Memo=note"};
  EXPECT_EQ(
      gifts(fmt::format("id,Who,day,amount,monthly,Memo,note\n{},no\n{}", trim(kFirst), kSecond)),
      kStored);
}

TEST_F(Import, TakesTheDayOfEachKindOfDate) {
  EXPECT_EQ(column("day", {"2024/1/31", "20240131", "31 Jan 2024", "5-Sept-24",
                           "Monday, March 4th, 2024", "2024-03-04 23:30:00.123456-08:00", "N/A"}),
            "'2024-01-31' '2024-01-31' '2024-01-31' '2024-09-05' '2024-03-04' '2024-03-04' NULL");
}

TEST_F(Import, LearnsTheOrderOfDatesFromALaterCell) {
  EXPECT_EQ(column("day", {"01/02/2024", "13/02/1999 9:05", "1/2/99"}),
            "'2024-02-01' '1999-02-13' '1999-02-01'");
}

TEST_F(Import, TakesTheOrderOfDatesFromAFlag) {
  request.dates = Convention::Second;
  EXPECT_EQ(column("day", {"01/02/2024"}), "'2024-01-02'");
}

TEST_F(Import, ReadsEachKindOfTime) {
  EXPECT_EQ(column("at", {"1/31/2024 12:05am", "Jan 5, 2024 at 1:05:09 PM GMT", "45322.75",
                          "2024-01-31 10:00:00.5"}),
            "'2024-01-31T00:05:00' '2024-01-05T13:05:09Z' '2024-01-31T18:00:00' "
            "'2024-01-31 10:00:00.5'");
}

TEST_F(Import, LearnsADecimalCommaFromALaterCell) {
  EXPECT_EQ(column("amount", {"1.234", "2,5", "1 234,5 kr", "−7", "5,-"}), "1234 2.5 1234.5 -7 5");
}

TEST_F(Import, LearnsADecimalPointAndRoundsToTheScale) {
  EXPECT_EQ(column("amount", {"1.234", ".5", "USD 1,23,456.00", "1'000.25", "１２", "1.5E+03",
                              "25e-2", "0.005"}),
            "1.23 0.5 123456 1000.25 12 1500 0.25 0.01");
}

TEST_F(Import, TakesACommaInMoneyForThousandsInACommaSeparatedFile) {
  EXPECT_EQ(column("amount", {"$1,500", "-$20", "$ -"}), "1500 -20 0");
}

TEST_F(Import, TakesTheDecimalMarkFromAFlag) {
  request.numbers = Convention::Second;
  EXPECT_EQ(column("amount", {"1.234"}), "1234");
}

TEST_F(Import, KeepsEveryDigitOfAWholeNumber) {
  EXPECT_EQ(column("count", {"9007199254740993", "12.0", "007"}), "9007199254740993 12 7");
}

TEST_F(Import, ReadsFlags) {
  EXPECT_EQ(column("flag", {"Yes", "FALSE", "checked", "n", ""}), "1 0 1 0 NULL");
}

TEST_F(Import, StoresJsonAsItIsWritten) {
  EXPECT_EQ(column("data", {R"({"a": [1, "x"]})"}), R"('{"a": [1, "x"]}')");
}

TEST_F(Import, MakesAnUntypedCellANumberOnlyIfNothingIsLost) {
  EXPECT_EQ(column("loose", {"007", "7", "1.50"}), "'007' 7 '1.50'");
}

TEST_F(Import, RefusesADateThatCanBeReadTwoWays) {
  EXPECT_EQ(
      column("day", {"2024-01-01", "01/02/2024"}),
      R"(in.csv, line 3, column "day": "01/02/2024" could be 2024-02-01 or 2024-01-02, and )"
      "nothing else in the column says which. Give --dates day-first or --dates month-first.");
}

TEST_F(Import, RefusesAColumnOfDatesInBothOrders) {
  EXPECT_EQ(column("day", {"13/02/2024", "02/13/2024"}),
            R"(in.csv, line 3, column "day": "02/13/2024" is written month first, but line 2 is )"
            "written day first. Write the whole column one way.");
}

TEST_F(Import, RefusesADateThatContradictsTheFlag) {
  request.dates = Convention::First;
  EXPECT_EQ(column("day", {"", "02/13/2024"}),
            R"(in.csv, line 3, column "day": "02/13/2024" is written month first, but you gave )"
            "--dates day-first. Write the whole column one way.");
}

TEST_F(Import, RefusesANumberThatCanBeReadTwoWays) {
  const std::string advice =
      ", and nothing else in the column says which. Give --decimal point or --decimal comma.";
  EXPECT_EQ(column("amount", {"5", "1.234"}),
            R"(in.csv, line 3, column "amount": "1.234" could be 1.234 or 1234)" + advice);
  EXPECT_EQ(column("size", {"5", "1,234"}),
            R"(in.csv, line 3, column "size": "1,234" could be 1234 or 1.234)" + advice);
}

TEST_F(Import, RefusesAColumnInTwoCurrencies) {
  EXPECT_EQ(column("amount", {"$5", "€5"}),
            R"(in.csv, line 3, column "amount": "€5" is in €, but line 2 is in $. Only the )"
            "numbers are kept, so put the whole column in one currency.");
}

TEST_F(Import, RefusesAWholeNumberThatASpreadsheetHasShortened) {
  EXPECT_EQ(column("count", {"5", "1.23457E+15"}),
            R"(in.csv, line 3, column "count": "1.23457E+15" has been shortened by a )"
            "spreadsheet. Export it again with all its digits.");
}

TEST_F(Import, RefusesACellThatIsNoValueOfItsField) {
  const auto expect = [&](const char* field, const char* good, const char* bad, const char* form) {
    EXPECT_EQ(column(field, {good, bad}),
              fmt::format(R"(in.csv, line 3, column "{}": "{}" is not {}. Correct it, or empty )"
                          "the cell.",
                          field, bad, form));
  };
  for (const char* cell : {"2023-02-29", "2024"})
    expect("day", "", cell, "a date, such as 2024-03-31");
  expect("at", "", "1/31/2024 10:00 EST", "a date or time, such as 2024-03-31 18:00");
  for (const char* cell : {"about 5", "5%", "1.5k", "1,23.4", "#DIV/0!", "NaN", "(5", "5²"})
    expect("amount", "5", cell, "a number, such as 1234.50");
  expect("count", "5", "1.5", "a whole number of at most 18 digits");
  expect("flag", "no", "maybe", "yes or no");
  expect("data", "1", "{a", "JSON");
}

TEST_F(Import, RefusesAnEmptyFile) {
  EXPECT_EQ(gifts(""), "in.csv is empty. It needs a line of column names, and then the rows.");
}

TEST_F(Import, NamesTheLineOnWhichAnUnclosedQuoteStarts) {
  const std::string advice =
      ": a quote is out of place or never closed. Put the whole cell in quotes, and double each "
      "quote inside it.";
  EXPECT_EQ(gifts("id,note\ng1,\"open\ng2,\"x\"\ng3,y"), "in.csv, line 2, column 2" + advice);
  EXPECT_EQ(gifts("id,note\ng1,\"two\nlines\"\ng2,\"open"), "in.csv, line 4, column 2" + advice);
}

TEST_F(Import, RefusesACellBeyondTheHeader) {
  EXPECT_EQ(gifts("id,note\ng1,x, y"),
            R"(in.csv, line 2, column 3: "y" is beyond the header's 2 columns. If a cell holds )"
            R"(",", put that cell in quotes; if this is a column, give it a name.)");
}

TEST_F(Import, RefusesANumberThatItsCommaHasSplit) {
  EXPECT_EQ(gifts("id,amount,note\ng1,1,234.50,"),
            "in.csv, line 2, column 2: the row has more cells than the header, and 1,234.50 looks "
            "like one number. Put it in quotes, or take out the row's last comma.");
}

TEST_F(Import, RefusesAnEmptyKey) {
  EXPECT_EQ(gifts("id,amount\ng1,5\n,5"),
            R"(in.csv, line 3, column "id": the key is empty. Fill it in or, if this is no )"
            "record but units or totals, take the line out.");
}

TEST_F(Import, RefusesALastRowOfUnlabelledSums) {
  request.makes_keys = true;
  EXPECT_EQ(gifts("day,amount\n2024-01-01,5.25\n2024-01-02,7\n,12.25"),
            "in.csv, line 4: this last row holds only the sum of those above. If it is their "
            "total, take it out; if it is a record, move it up.");
}

TEST_F(Import, RefusesTwoColumnsForOneField) {
  EXPECT_EQ(gifts("id,note,Note\ng1,x,y"),
            R"(in.csv, line 1: columns 2 ("note") and 3 ("Note") would both fill note. Rename )"
            "one, or choose with --map.");
}

TEST_F(Import, ListsColumnsAndFieldsWhenNoneMatch) {
  EXPECT_EQ(gifts("Who,What\na,b"),
            "in.csv, line 1: no column has the name of a field of gift. Pair them with --map "
            "COLUMN=FIELD.\nColumns: \"Who\", \"What\".\n"
            "Fields: id, donor_id, day, amount, monthly, note.");
}

TEST_F(Import, SuggestsTheNearestNameForAMisspeltMap) {
  request.maps = {"Donr_id=note"};
  EXPECT_EQ(gifts(cleanFile()),
            R"(in.csv, line 1: there is no column "Donr_id" to map. Did you mean "donor_id"?)");
  request.maps = {"note=nte"};
  EXPECT_EQ(gifts(cleanFile()), R"(gift has no field "nte" to fill. Did you mean "note"?)");
}

TEST_F(Import, RefusesALineOfMoreThanFourMebibytes) {
  EXPECT_EQ(gifts("id,note\ng1," + std::string(5 << 20, 'x')),
            "in.csv, line 2: a line has at most 4 MiB.");
}

TEST_F(Import, SaysWhatItSkippedAndKeepsWhatOnlyLooksLikeTotalsOrANote) {
  ASSERT_EQ(load("donor", "Report\nname,id,Shoe\nTotal,17,\n\nAda Byron,18,\nTotal,,5\n"), "ok");

  EXPECT_EQ(join(notices, "\n"),
            "Skipped 1 column that no field of donor takes: \"Shoe\". To load one, give --map "
            "COLUMN=FIELD.\nSkipped 1 line above the header, which is line 2.\n"
            "Skipped 1 line of totals, from line 6.");
  EXPECT_EQ(rowsOf("SELECT name FROM donor WHERE id IN ('17', '18') ORDER BY id"),
            "Total\nAda Byron");
}

}  // namespace
}  // namespace postern
