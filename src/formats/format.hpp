#pragma once

#include <filesystem>
#include <map>

#include "files/csv.hpp"
#include "model/project.hpp"

namespace veritable {

struct ReadOptions {
  /// The values of the formats' own flags, by `Flag::key`.
  std::map<std::string, std::string> settings;
  /// If not empty, only the tests in these files will run, so a reader may skip the others.
  Strings only_files;
  /// If not empty, only the tests that one of these words selects will run: a word is a name, or a file's path.
  Strings only_words;
  /// Whether the project is read for its audits. All models are needed then, and no test is.
  bool for_audits = false;

  [[nodiscard]] std::string setting(const std::string& key, const std::string& otherwise = "") const;
  [[nodiscard]] bool wants(const std::string& test_file) const;
};

struct Draft;

/// How a format's unit tests are written, for `create_test` and `--update-snapshots`.
struct TestStyle {
  /// For messages, as in "a Rivet test".
  std::string_view name;
  /// What the name of a file of tests starts with, and what it ends in before `.yaml`.
  std::string_view prefix;
  std::string_view suffix;
  /// Where new files go.
  std::string (*folder)() = [] { return std::string("tests"); };
  /// Whether files are read outside that folder too.
  bool is_anywhere = false;
  /// If false, test names must be unique in the whole project.
  bool names_are_per_file = false;
  /// Whether a file is a Jinja template.
  bool is_template = false;
  /// Whether each test is a document with a `name`, whose rows are lists. Otherwise a file maps names to tests, whose
  /// rows are maps.
  bool is_documents = false;
  /// If not empty, a file has its tests in a list under this key, each with a `name`, and goes beside its model.
  std::string_view list_key;
  /// Whether a test can state the types of its inputs' columns.
  bool declares_types = true;
  bool chains = true;
  bool has_variables_and_ctes = true;
  /// The values that the format's reader gives these two fields of a UnitTest.
  bool overrides_engine = false;
  Inference inference;
  /// Whether a model's new test is written in this format, and whether a file is one of its files.
  bool (*takes_model)(const Model& model) = [](const Model&) { return true; };
  bool (*takes_file)(const std::string& path) = [](const std::string&) { return true; };
  std::string (*text_of)(const Draft& draft) = nullptr;
  /// Set if an input declares the types of all its columns or of none, by names of the format's own.
  std::optional<std::string> (*type_name)(const Type& type) = nullptr;
  /// The CSV settings of the file of rows that `block` names, or nothing if the file is not CSV.
  std::optional<CsvSettings> (*csv_settings)(const std::string& file, const Node& block) = nullptr;
};

/// How a format's tests are written if each is a folder, with a file of JSON lines or CSV for each table.
struct FolderStyle {
  std::string_view name;
  /// The folder for a test of the model, whose name may be empty. Throws if no such test can be written.
  std::string (*folder_for)(const Model& model, const std::string& name);
  std::string_view expected_file;
  /// The file of variables, the text above its entries, and the variable that freezes the clock.
  std::string_view variables_file;
  std::string_view variables_heading;
  std::string_view clock_variable;
  CsvSettings csv;
};

/// All that the rest of the program knows of one kind of project. Each is defined in its folder's format.cpp, and
/// listed in formats.cpp.
struct Format {
  struct Flag {
    std::string_view name;
    /// What the help calls its value. Empty for a switch.
    std::string_view value;
    std::string_view help;
    /// A flag sets this key of `ReadOptions::settings`, or else selects the tests that have a label of this key: with
    /// its own value or, if it is a switch, with its name.
    std::string_view key;
    bool selects = false;
  };
  /// What a change of a file can reach, where no model or test names that file.
  enum class Role : std::uint8_t { other, macros, configuration_code };

  std::string_view name;
  /// For messages: what marks a project, where its tests are, and where its rules for `veritable audit` are.
  std::string_view marker;
  std::string_view tests_are_in;
  std::string_view rules_are_in;
  std::vector<Flag> flags;

  bool (*marks)(const std::filesystem::path& folder) = nullptr;
  /// Reads the project in the working directory.
  void (*read)(Project& project, const ReadOptions& options, Host& host) = nullptr;
  /// Whether a file holds only tests, so that others need not be read to run them.
  bool (*is_test_file)(const std::string& path) = [](const std::string&) { return false; };
  Role (*role_of)(const std::string& path) = [](const std::string&) { return Role::other; };
  /// The other files that may configure a model of this format.
  Strings (*settings_of)(const Model& model) = [](const Model&) { return Strings(); };
  /// The source to use without `--source`. Returns null if the project's own sources decide.
  std::shared_ptr<const Source> (*default_source)(const Project& project, const ReadOptions& options,
                                                  Host& host) = nullptr;

  std::optional<TestStyle> unit_tests;
  std::optional<FolderStyle> folder_tests;
};

}  // namespace veritable
