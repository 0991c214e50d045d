// The secrets that a label, a command or their own prefix gives away. In each pattern, the group that takes
// part in a match is the secret. Any number of backslashes may precede a quote, since each envelope of JSON
// adds its own.

#include <fmt/core.h>

#include <string>
#include <vector>

#include "pipeline/text/pattern_set.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using Patterns = std::vector<std::string>;

// Where a word starts, also after a control character that rsyslog, JSON or a URL has escaped.
constexpr std::string_view kWordStart = R"((?:\b|#0\d\d|\\[nrt]|\\[xu]\w\w|%\w\w))";

// Here and below, neighbouring alternatives start differently. RE2 would take a common start out, and be left
// with literals as common as the "ess" of "session".
constexpr std::string_view kName =
    R"((?:pass(?:word|wd|phrase|code)|(?:\b|_|#012|\\n|store|key)pass|secret(?:_?id)?|token|signature|credentials?|)"
    R"(sess(?:id|_id|ion_id|ionid)|(?:api|app|access|private|secret|master|account|license|routing|signing|encryption|auth))"
    R"([_-]?key(?:_base)?)\d*)";

// A value in brackets or quotes, which may be escaped themselves or cut off, or else up to a separator.
// An ampersand separates only before another "name=".
constexpr std::string_view kValue =
    R"((\[[^\]]*\]?|\{[^}]*\}?|\\+"[^"]*"?|[bu]?"(?:[^"\\]|\\.)*"?|[bu]?'[^']*'?|)"
    R"([^\s"'&]*[^\s"'&,;)}\]](?:&[^\s"'&=]*(?:$|\s))?))";

// One argument of a command, and what lies between two: in a shell's words, a quoted list or auditd's.
constexpr std::string_view kArgument = R"((\[redacted\]|\\+"[^"]*"?|"[^"]*"?|'[^']*'?|[^\s"']+))";
constexpr std::string_view kGap = R"((?:\\*" a\d+=|\\*["'], *|\\*["'] +|,? +))";

void add_labelled(Patterns& patterns) {
  const auto add = [&](std::string_view form) {
    patterns.push_back(fmt::format(fmt::runtime(form), fmt::arg("name", kName), fmt::arg("value", kValue),
                                   fmt::arg("start", kWordStart), fmt::arg("gap", kGap)));
  };
  add(R"((?i){name}\\*["']?[ \t]*(?:=>|[:=]|\\+u003d)[ \t]*{value})");
  add(R"((?i){name}\] ?=>? ?{value})");
  // As a URL, HTML, or the JSON of Go, Gson and .NET escapes it.
  add(R"((?i){name}(?:%22)?(?:%3[ad])(?:%20|\+)?(?:%22)?((?:[^\s"'&%]|%[^2]|%2[^26])+))");
  add(R"((?i){name}&(?:quot|#34|#39); *[:=] *&(?:quot|#34|#39);(.+?)(?:&(?:quot|#34|#39);|$))");
  add(R"((?i){name}(?:\\+u002[27])? *(?:[:=]|\\+u003d) *\\+u002[27](.+?)(?:\\+u002[27]|$))");
  add(R"((?i)\\+u003c[\w:.-]*{name}\\+u003e(.+?)(?:\\+u003c|$))");
  add(R"((?i)["']pwd\\*["'] *: *(\\*["'][^/"'][^"']*["']?))");
  add(R"((?i)\(['"][\w-]*{name}['"], *{value})");
  add(R"((?i)[\s"']--?[\w-]*{name}{gap}{value})");
  add(R"((?i){name}\\*["'],? *\\*["']?value\\*["']? *[:=] *{value})");
  add(R"((?is)<[\w:.-]*{name}(?:\s(?:[^<>]*[^<>/])?)?>(\s*<!\[CDATA\[.*?(?:\]\]>|$)|[^<]+))");
  add(R"((?i)<\w+ (?:name|key)=\\*["'][\w.-]*{name}\\*["']>([^<]+))");
  add(R"((?i){name}</(?:name|key)>\s*<(?:value|string)>([^<]+))");
  add(R"((?i)(?:authorization|cookie)\\*["']?\s*(?:=>|[:=])\s*(?:\[?\\*["'])?)"
      R"((\[redacted\]|\[?(?:[a-z]+ )?[^\s"'\\;]+(?:; ?[^\s"'\\;]+)*))");
  add(R"((?i){start}bearer ([\w.~+/=-]{{12,}}))");
  add(R"((?i)(?:(?:{start}|_)pwd=|[?&](?:key|sig|auth)=)([^\s"'&;/][^\s"'&;]*))");
  // What OAuth, SAML and one-time passwords pass in a query or a form.
  add(R"((?i)(?:[?&#]|&amp;|u0026)code=([^\s"'&;\\]+))");
  add(R"((?i)%(?:3f|26)code%3d((?:[^\s"'&%]|%[^2]|%2[^26])+))");
  add(R"((?i)[?&](?:auth_code|otp|device_code)=([^\s"'&;]+))");
  add(R"((?i)(?:code_verifier|oauth_verifier|client_assertion|samlresponse)\\*["']? *[:=] *{value})");
  add(R"((?i){start}(?:password|identified (?:with \w+ )?by) +('[^']*'?))");
  add(R"((?i)identified by +(\\*"[^"]*"?))");
  add(R"((?i)\] \\*"auth\\*" ([^\n]+))");  // Redis's MONITOR.
  // auditd writes a whole command line in hexadecimal.
  add(R"(proctitle=([\dA-F]{{16,}}))");
}

void add_commands(Patterns& patterns) {
  const auto command = [](std::string_view program) {
    return fmt::format(R"({}(?:{})\b[^\n|]*?)", kWordStart, program);
  };
  // An argument that starts with `prefix` and goes on with the secret.
  const auto rest_of = [](std::string_view prefix) {
    return fmt::format(R"((?:'{0}([^']+)|"{0}([^"]+)| {0}{1}))", prefix, kArgument);
  };
  const auto add_option = [&](std::string_view program, std::string_view option) {
    patterns.push_back(
        fmt::format(R"({}(?:[ "']{}{}{}|{}))", command(program), option, kGap, kArgument, rest_of(option)));
  };
  // The option's value is a user, a mark and the password.
  const auto add_login = [&](std::string_view program, std::string_view option, char mark) {
    const std::string user = fmt::format(R"([^\s"'{0}]*{0})", mark);
    patterns.push_back(fmt::format(R"({0}[ "']{1}(?:=|{2})?(?:'{3}([^']+)|\\*"{3}([^"]+)|{3}{4}))",
                                   command(program), option, kGap, user, kArgument));
  };
  // These take "-p" by itself as a wish to be asked.
  patterns.push_back(command(R"(mysql\w*|mariadb\w*|mydumper|xtrabackup|7z[ar]? [aextu])") + rest_of("-p"));
  add_option(R"(sshpass|cqlsh|useradd|usermod|mongo(?:sh|dump|restore|import|export)|)"
             R"((?:docker|podman|registry|skopeo|az|oc)\W+login)",
             "-p");
  add_option("redis-cli|valkey-cli", "-a");
  add_option("ldap(?:search|add|modify|delete|whoami|passwd)", "-w");
  add_option("sqlcmd|ipmitool|mosquitto_[ps]ub|(?:un)?zip", "-P");
  add_option("snmp(?:get|set|walk|bulkwalk|trap)", "-[cAX]");
  add_option("openssl", "-(?:k|passin|passout)");
  add_option("curl", "--oauth2-bearer");
  add_option("mysqladmin", "password");
  // The password follows the user's name.
  for (const char* start : {R"(htpasswd -\w*b\w* \S+)", "rabbitmqctl (?:add_user|change_password)"})
    patterns.push_back(fmt::format(R"({} \S+ {})", start, kArgument));
  patterns.push_back(
      R"(\b(?:(?:sqlplus|expdp|impdp|rman)(?: -\w+| target)* |jdbc:oracle:\w+:)\w+/([^\s@]+))");
  add_login("curl", "(?:-[fikLsSv]*u|--user)", ':');
  add_login("curl", "(?:-U|--proxy-user)", ':');
  add_login("smbclient|rpcclient", "(?:-U|--user)", '%');
  add_login("lftp", "-u", ',');
  patterns.push_back(
      fmt::format(R"(echo (?:-n )?{} *\|[^\n|]*(?:sudo -S|chpasswd|--password-stdin))", kArgument));
}

// Windows ignores letter case, and its options start with a slash.
void add_windows_commands(Patterns& patterns) {
  const auto add = [&](std::string_view form) {
    // "use" is too common a literal to stand by itself.
    const std::string net_use =
        fmt::format(R"((?:{0}net use|{0}net  use|{0}net(?:1|\.exe|1\.exe)\W+us\w))", kWordStart);
    patterns.push_back(fmt::format(
        fmt::runtime(form), fmt::arg("net_use", net_use), fmt::arg("start", kWordStart),
        fmt::arg("options", R"((?: +/(?:\\*"[^"]*"|[^\s"])+)* +)"),
        fmt::arg("secret", R"((\[redacted\]|\\*"[^"]+"?|'[^']+'?|[^\s"'/*\\][^\s"']*|\*[^\s"']+))")));
  };
  add(R"((?i){net_use}(?:{options}(?:\w+:|\*))?{options}(?:\\*"\\[^"]*"|(?:\\\\|http)\S+){options}{secret})");
  add(R"((?i){net_use}r +(?:\\*"[^"]*"|[^\s"/]+){options}{secret})");
  add(R"((?i){start}(?:schtasks|psexec(?:64)?)\b[^\n|]*? [/-]r?p +{secret})");
  add(R"((?i)convertto-securestring(?: +-\w+)* +(\[redacted\]|\\*"[^"]+"?|'[^']+'?|[^\s"'-][^\s"']*))");
}

void add_urls(Patterns& patterns) {
  patterns.insert(
      patterns.end(),
      {R"(://[^\s:/@]*:([^\s/]+|\d*[^\s\d/]\S*)@)", R"(://([\w-]{20,})@)", R"(\w:([^\s/@]+)@(?:tcp|unix)\()",
       R"(hooks\.(?:slack|zapier)\.com\\*/(?:services|workflows|triggers|hooks)\\*/((?:\w|\\*/)+))",
       R"((?i)/(?:web)?hook(?:s|b2)?\\*/((?:[\w@-]+\\*/){0,4}[\w-]*(?:[a-z\d]{20}|-[a-f\d]{12})(?:[\w@-]|\\*/)*))",
       R"(/bot\d+(?::|%3[aA])([\w-]+))",
       R"((?:hc-ping\.com|pagerduty\.com/integration|/with/key)/([\w-]{16,}))"});
}

void add_keys(Patterns& patterns) {
  patterns.insert(
      patterns.end(),
      {R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END [A-Z ]*-----|$))",
       R"(([A-Za-z\d+/=]+)(?:\r?\n|\\+n|#012)-----END [A-Z ]*PRIVATE KEY)",
       fmt::format(
           "{}({})", kWordStart,
           R"(A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|AIza[\w-]{30,}|(?:gh[pousr]|github_pat|npm)_\w{20,}|)"
           R"((?:glpat|xox[abeprs])-[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,})")});
}

}  // namespace

const PatternSet& secret_patterns() {
  static const PatternSet set = [] {
    Patterns patterns;
    add_labelled(patterns);
    add_commands(patterns);
    add_windows_commands(patterns);
    add_urls(patterns);
    add_keys(patterns);
    std::vector<const char*> texts;
    for (const std::string& pattern : patterns) texts.push_back(pattern.c_str());
    return PatternSet(texts);
  }();
  return set;
}

}  // namespace oddline
