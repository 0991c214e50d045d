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
    R"((?:pass(?:word|wd|phrase|code|wort)|(?:\b|_|#012|\\n|store|key|db|user|admin|require)pass|(?-i:[a-z]Pass|[A-Z]_KEY)|secret(?:_?id)?|)"
    R"(token|signature|credentials?|sess(?:id|_id|ion_id|ionid)|(?:api|access|secret|license)[ _.-]?key(?:_base)?|)"
    R"((?:app|priv(?:ate)?|master|client|jwt|functions|account|routing|signing|encryption|auth|shared|subscription|hmac)[_-]?key))"
    R"((?:[ _-]?(?:confirm(?:ation)?|repeat|check|again|verify|hash|digest|plain(?:text)?|value|string)|_?(?:new|old|raw))?(?:-?\d+)?)";

// A key that is named for something. It counts as a secret if its value is one long run without the marks
// that structure a name, unless diagnoses.cpp knows such keys to look things up.
constexpr std::string_view kNamedKey = R"([a-z\d](?:[_-]key|Key)\\*["']? ?(?:=>|[:=]) ?\\*["']?)";

// The quoted items that a list starts with. A bracket in one of them does not end the list.
constexpr std::string_view kItems = R"((?:(?:[\s,bn\\]|#012)*(?:"[^"]*"|'[^']*'))+)";

// A value in brackets or quotes, which may be escaped themselves or cut off, or else up to a separator.
// An ampersand separates only before another "name=".
constexpr std::string_view kValue =
    R"((\[(?:\\*"[^"]*"|'[^']*'|, ?)*[^\]]*\]?|\{[^}]*(?:\}[\w+/=]*)?|(?:Some\(|<<)?\\+"[^"]*"?|(?:[bu]|Some\(|<<)?"(?:[^"\\]|\\.)*"?|[bun]?'[^']*'?|)"
    R"((?:basic |bearer )?[^\s"'&]*[^\s"'&,;)}\]](?:&[^\s"'&=]*(?:$|\s))?))";

// One argument of a command, and what lies between two: in a shell's words, a quoted list or auditd's.
constexpr std::string_view kArgument = R"((\[redacted\]|\\+"[^"]*"?|"[^"]*"?|'[^']*'?|[^\s"']+))";
constexpr std::string_view kGap = R"((?:(?:\\*")? a\d+=|\\*["'], *|\\*["'] +|,? +))";

void add_labelled(Patterns& patterns) {
  const auto add = [&](std::string_view form) {
    patterns.push_back(fmt::format(fmt::runtime(form), fmt::arg("name", kName), fmt::arg("value", kValue),
                                   fmt::arg("start", kWordStart), fmt::arg("gap", kGap),
                                   fmt::arg("items", kItems), fmt::arg("key", kNamedKey)));
  };
  // One pattern for all that may follow a name, since the names take long to compile.
  add(R"((?i){name}(?:)"
      // As the JSON of Go, Gson and .NET, a URL or HTML escapes it.
      R"((?:\\+u002[27])? *(?:[:=]|\\+u003d) *\\+u002[27](.+?)(?:\\+u002[27]|$)|)"
      R"((?:%22)?(?:%3[ad])(?:%20|\+)?(?:%22)?((?:[^\s"'&%]|%[^2]|%2[^26])+)|)"
      R"(&(?:quot|#34|#39); *[:=] *&(?:quot|#34|#39);(.+?)(?:&(?:quot|#34|#39);|$)|)"
      // In XML, and in plain text.
      R"(</(?:name|key)>\s*<(?:value|string)>([^<]+)|)"
      R"((?:\\*["']?[ \t]*(?:=>|:=|[:=]|\\+u003d)[ \t]*|\] ?=>? ?|\\*["'],? *\\*["']?value\\*["']? *[:=] *){value}))");
  add(R"((?i)(?:password|passphrase|passcode|secret|token|api key)(?: (?:for|of)(?: user| the(?: \S+)?)? \S+(?::| =)|)"
      R"((?: (?:for|of|on)(?: \S+){{1,3}}?)?(?: (?:(?:is|was|has|been|now|[a-z]+ly) )*(?:set|reset|changed|updated) to:?| is(?: now)?:?)|)"
      R"( will be| was| ->) {value})");
  // Names too short or too common to count in every form.
  add(R"((?i)(?:{start}|_)(?:psk|jwt|creds|bindpw|rootpw|masterauth|dbpw|userpw|passwords|mnemonic|sec(?:urity|ret)[ _]?answer|senha|mot de passe|api_?keys|key-data|salt))"
      R"(\\*["']? ?[:=] ?{value})");
  add(R"({key}([A-Za-z]{{8,}})(?:[\s"'\\&,;)}}]|$))");
  add(R"((?i)(?:(?:recovery|seed)[ _]?phrase|mnemonic)\\*["']? ?[:=] ?\\*["']?((?:[a-z]+ ){{3,}}[a-z]+))");
  add(R"((?i)digest .*\bresponse=\\*["']?(\w+))");
  add(R"((?i)(?:--auth[ =]\\*["']?[^\s:]+:|acl setuser .* >)([^\s"'\\]+))");
  add(R"((?i)(?:(?:bad|invalid|wrong) credentials for \S+ / |login attempt \[[^\s/\]]+/)([^\s\]]+))");
  add(R"((?i)snmp.* community(?: string| name)? ([^\s"':=,;]+)(?:$|[\n"'\\,;]| from ))");
  add(R"((?i)community(?:[ _-]?(?:string|name))?\\*["']?(?: ?=>? ?|: ?)(\\*["'][^"':]+["']|[^\s"':,;&)]+)(?:[^\w:]|$))");
  add(R"((?i)(?:snmp-server community|--community|r[ow]community|requirepass|masterauth|auth_pass|enable secret(?: \d)?|plaintext-password|wpa-psk|neighbor \S+ password) {value})");
  add(R"((?i)(?:_pw=|_pw: | pw=| -pw |"pw\\*": ?){value})");
  add(R"((?:ontraseña|ароль|密码|パスワード)\\*["']? ?(?:[:=]|：) ?{value})");
  add(R"((?i)password=\S+ (?:confirm|confirmation|retype)={value})");
  add(R"((?i)pwd(?:=|: )(\\*["'][^/"'][^"']*["']?|[^\s"'&;/\\][^\s"'&;]*))");
  add(R"((?i)(?:with|using) community ([^\s"':]+)(?:\s|$))");
  add(R"((?i)community(?: string| name)? (\\*["'][^"']+["']))");
  add(R"((?i)password (?:is |was )?generated for \S+: (\S+))");
  add(R"((?i)(?:security|verification|mfa|2fa|recovery|one-time|login|otp|pin)[ _]?code\\*["']?(?: ?=>? ?|: ?| is:? ){value})");
  // After a bare space, a word counts if it holds a rare mark, or ends a row of names and values as in a
  // .netrc.
  add(R"((?i)\bpassword ([^\s"'=:]*[!#%^&*][^\s"']+)|)"
      R"({start}(?:login|user|username) \S+?(?:\s|\\+n|#012)+password ([^\s"'\\]+)(?:[\n"'\\]| machine | account |$))");
  // What is typed at the wrong prompt, if no user's name could look like it.
  add(R"((?i)(?:invalid user |unknown user |illegal user )(\S*[!#%^&*]\S*))");
  add(R"((?i)\\+u003c[\w:.-]*{name}\\+u003e(.+?)(?:\\+u003c|$))");
  add(R"((?i)["']pwd\\*["'] *: *(\\*["'][^/"'][^"']*["']?))");
  add(R"((?i)\(['"][\w-]*{name}['"], *{value})");
  add(R"((?i)[\s"'=]--?[\w-]*{name}{gap}{value})");
  add(R"((?is)<[\w:.-]*{name}(?:\s(?:[^<>]*[^<>/])?)?>(\s*<!\[CDATA\[.*?(?:\]\]>|$)|[^<]+))");
  add(R"((?i)<\w+ (?:name|key)=\\*["'][\w.-]*{name}\\*["']>([^<]+))");
  add(R"((?i)(?:authorization|cookie)\\*["']?\s*(?:=>|[:=])\s*(?:\[?\\*["'])?)"
      R"((\[redacted\]|\[?(?:[a-z]+ )?[^\s"'\\;]+(?:; ?[^\s"'\\;]+)*))");
  add(R"((?i){start}bearer ([\w.~+/-]{{12,}}=*))");
  add(R"((?i)(?:[?&](?:key|sig|auth|hmac)=|(?-i:_AUTH=)|&u=[^\s&]+&p=)([^\s"'&;/][^\s"'&;]*))");
  // What OAuth, SAML and one-time passwords pass in a query or a form.
  add(R"((?i)(?:[?&#]|&amp;|u0026)code=([^\s"'&;\\]+))");
  add(R"((?i)%(?:3f|26)code%3d((?:[^\s"'&%]|%[^2]|%2[^26])+))");
  add(R"((?i)[?&](?:auth_code|otp|device_code)=([^\s"'&;]+))");
  add(R"((?i)(?:code_verifier|oauth_verifier|client_assertion|samlresponse)\\*["']? *[:=] *{value})");
  add(R"((?i){start}(?:password|identified (?:with \w+ )?by) +('[^']*'?|\\*"[^\s"]+"))");
  add(R"((?i)(?:\{{password, ?|(?:sett?|chang|updat)(?:e|ed|ing)?(?: \S+)? \w*password(?: (?:for|of)(?: user)? \S+)? to |(?-i:IDENTIFIED BY )|with password |wifi connect \S+ password ){value})");
  add(R"((?i)type=\\*["']password\\*["'][^<>]* value={value})");
  add(R"((?i)form-data; name=\\*["][\w\[]*(?:password|token|secret)\]?\\*["](?:\s|\\+[rn]|#01[25])+([^\s\\]+))");
  add(R"((?i)(?:mysqli?_connect|pdo->__construct|getconnection)\([^,]*,[^,]*, ?{value})");
  // A call whose name ends in logging in. Its first argument says who or where; any other may be the
  // password.
  add(R"((?i)(?:login\(|sign_?in\(|logon(?:user)?\(|auth\(|credentials?\(|authenticate\(|ldap\w*\.bind\(|\.basic\(|)"
      R"(authentication\(|ldap_bind\(|authenticationtoken\(|credentials?\.(?:create|of)\(|simple_bind(?:_s)?\())"
      R"([^,"'()]*(?:"[^"]*"|'[^']*')?[^,()]*,[^"'()=]*?(\\*(?:"[^"]*"?|'[^']*'?)(?:, ?[^"'(),]*(?:"[^"]*"|'[^']*'))*))");
  add(R"((?i)\bbind\(\\*["'](?:cn|uid)=[^"']*["'], ?(\\*["'][^"']*["']?))");
  add(R"((?i)\b(?:set|with)\w*(?:password|secret|token|api_?key)\((\\*["'][^"']*["']?))");
  // Which value goes to which column is not worked out, so all go.
  add(R"((?i)insert into [^(]*\([^()]*(?:password|secret|token)[^()]*\) ?values ?(\(.*'.*\)))");
  add(R"((?i)identified by +(\\*"[^"]*"?))");
  // Logins as protocols and their clients write them.
  add(R"((?i)\] \\*"auth\\*" ([^\n]+))");
  add(R"((?i)["'](?:auth|hello)\\*["'],(?:\s|\\+n|#012)*\\*["']?arg(?:ument)?s\\*["']?: ?(\[(?:{items})?[^\]]*\]?))");
  add(R"((?i)arg(?:ument)?s\\*["']?: ?(\[{items}[^\]]*\]),(?:\s|\\+n|#012)*\\*["']?\w+\\*["']?: ?\\*["'](?:auth|hello)\\*["'])");
  add(R"((?i)\[ ?\\*(?:b?'auth'|"auth\\*"), ?({items}(?:[^\]]*["'])?|[^\]]*["']))");
  add(R"((?i)(?:auth=|auth = |auth': |auth\\*": ?|credentials?=))"
      R"([(\[][^,()\[\]]*, ?[bu]?(\\*["'][^"']*["']?)|)"
      R"((?:auth=|auth: |auth': |auth\\*": ?)(?:\\*["']?[\w.@-]+:([^\s"'/][^\s"',]*)|\\*"([\w+/]{{12,}}=*)\\*["]))");
  add(R"((?:(?i:auth plain|authenticate plain)|AUTH LOGIN|AUTH XOAUTH2) ((?:A|[\w+/]*[a-z=])[\w+/=]*))");
  add(R"((?:> |\(|C: |Client: |[Cc]ommand:? |cmd[=:] ?)\\*["']?(?:PASS |AUTH ))"
      R"(([^\s"']*[^\s"'A-Z\d-][^\s"']*(?: [^\s"']+(?:$|["']))?))");
  add(R"((?i)(?:'auth', with args beginning with: |\$4\\+r\\+nauth\\+r\\+n)([^\n]+))");
  add(R"(Basic ([\w+/]*[a-z\d][A-Z][\w+/]*[a-z\d][A-Z][\w+/]*=*))");
  add(R"(\b[A-Za-z]*\d+ LOGIN \S+ {value})");
  // auditd writes a whole command line in hexadecimal.
  add(R"(proctitle=([\dA-F]{{16,}}))");
}

void add_commands(Patterns& patterns) {
  const auto command = [](std::string_view program) {
    return fmt::format(R"({}(?:{})\b[^\n|]*?)", kWordStart, program);
  };
  // An argument that starts with `prefix` and goes on with the secret.
  const auto rest_of = [](std::string_view prefix) {
    return fmt::format(R"((?:'{0}([^']+)|"{0}([^"]+)|[ =]{0}{1}))", prefix, kArgument);
  };
  const auto add_option = [&](std::string_view program, std::string_view option) {
    patterns.push_back(
        fmt::format(R"({}(?:[ "'=]{}{}{}|{}))", command(program), option, kGap, kArgument, rest_of(option)));
  };
  // The option's value is a user, a mark and the password.
  const auto add_login = [&](std::string_view program, std::string_view option, char mark) {
    const std::string user = fmt::format(R"([^\s"'{0}]*{0})", mark);
    patterns.push_back(fmt::format(R"({0}[ "'=]{1}(?:=|{2})?(?:'{3}([^']+)|\\*"{3}([^"]+)|{3}{4}))",
                                   command(program), option, kGap, user, kArgument));
  };
  // These take "-p" by itself as a wish to be asked.
  patterns.push_back(command(R"(mysql\w*|mariadb\w*|mydumper|xtrabackup|7z[ar]? [aextu])") + rest_of("-p"));
  add_option(R"(sshpass|cqlsh|cypher-shell|useradd|usermod|twine|mongo(?:sh|dump|restore|import|export)|)"
             R"((?:docker|podman|registry|skopeo|az|oc)\W+login)",
             "-p");
  // Whatever the program, "-p" is no port or priority where a user logs in or publishes.
  patterns.push_back(
      fmt::format(R"({0}[ "']-u{1}\S+ \\*["']?-p{1}{2})", command("login|upload|publish"), kGap, kArgument));
  add_option("redis-cli|valkey-cli", "-a");
  add_option("ldap(?:search|add|modify|delete|whoami|passwd)", "-w");
  add_option("sqlcmd|ipmitool|mosquitto_[ps]ub|(?:un)?zip", "-P");
  add_option("snmp(?:get|set|walk|bulkwalk|trap)", "-[cAX]");
  add_option("ssh-keygen", "-[NP]");
  add_option("openssl", "-(?:k|passin|passout)");
  add_option("curl", "--oauth2-bearer");
  add_option("mysqladmin", "password");
  // The password follows the user's name.
  for (const char* start :
       {R"(htpasswd -\w*b\w* \S+)", "rabbitmqctl (?:add_user|change_password)", R"(mc alias set \S+ \S+)"})
    patterns.push_back(fmt::format(R"({} \S+ {})", start, kArgument));
  patterns.push_back(
      R"(\b(?:(?:sqlplus|expdp|impdp|rman)(?: -\w+| target)* |connecting as |jdbc:oracle:\w+:)\w+/([^\s@]+))");
  add_login("curl", "(?:-[fikLsSv]*u|--user)", ':');
  add_login("curl", "(?:-U|--proxy-user)", ':');
  add_login("smbclient|rpcclient", "(?:-U|--user)", '%');
  add_login("etcdctl", "--user", ':');
  add_option("xfreerdp", "/p:");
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
      // A password may hold any mark, so it runs to the last "@". On the web, where paths hold that too, it
      // ends before a domain, and digits before a slash are a port.
      {(R"((?:(?:sql|gres|redis|mongodb|mariadb|amqp|smtp)[\w+]*://[^\s:/"]*:([^\s"]+)@|)"
        R"(https?://[^\s:/"]*:([^\s/"]+)@[\w-]+(?:\.[\w-]+)+(?::\d+)?/|)"
        R"(://[^\s:/"]*:((?:[^\s\d/"]|\d+[^\s\d/",?])[^\s"]*|\d+|[^\s/,:?]+)@|://([\w-]{20,})@))"),
       R"(\w:(/?[^\s/"][^\s"]*)@(?:tcp|unix)\()",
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
           R"((?:(?:glpat|xox[abeprs])-|hvs\.)[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,})")});
}

Patterns numeric_patterns() {
  // The label is a word, or in its second spelling the last part of a name in camel case.
  const auto after = [](std::string_view label, std::string_view part, std::string_view secret) {
    return fmt::format(
        R"((?i)(?:(?:{}|_)(?:{})|(?-i:[a-z](?:{})))\\*["'\]]?(?: ?=>? ?|: ?|>| is:? )\\*["']?({}))",
        kWordStart, label, part, secret);
  };
  return {
      R"((?i)cv[vc]2?(?:[\\"' :=>\]]+| is )(\d{3,4})\b)", R"((?i)\b(?:use|enter) (?:the )?code (\d{6,8})\b)",
      after("pin|t?otp", "Pin|PIN|T?[Oo]tp|OTP", R"(\d{4,}\b)"),
      fmt::format(R"({}(\d+[A-Za-z][A-Za-z\d]{{6,}}|[A-Za-z][A-Za-z\d]{{7,}})(?:[\s"'\\&,;)}}]|$))",
                  kNamedKey),
      after("card[ _]?(?:number|num|no)|(?:credit|debit)[ _]?card", "Card(?:Number|Num|No)",
            R"(\d[\d -]{10,}\d)"),
      // With only a space after the label, it takes letters and a digit to tell a secret from the next word.
      R"((?i)\b(?:password|passphrase|passwd|community)[ \t]\\*["']?([^\s"'=:(]*(?:[a-z]{4}[^\s"'=:]*\d|\d[^\s"'=:]*[a-z]{4})[^\s"']*))",
      (R"((?i)(?:token|(?:webhook|client|shared) secret|(?:api|access|secret|license|private)[ _-]?key|unseal key \d+:|bearer) \\*["']?)"
       R"(((?:[\w.+/-]{8,}\d[\w.+/-]*|[\w.+/-]*\d[\w.+/-]{8,})=*))"),
      // Routers put the kind of encoding first.
      R"((?:\b(?:password|secret|key) [05789]|(?:radius|tacacs)-server (?:\S+ )*key(?: \d)?) (\S+\d\S*|\d\S+))",
      R"((?:\$2[aby]\$|\$[156y]\$|\$apr1\$|\$argon2)([\w$./+=,]{20,}))"};
}

}  // namespace

const PatternSet& secret_patterns() {
  static const PatternSet set = [] {
    Patterns patterns = numeric_patterns();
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

bool depends_on_digits(int pattern) {
  static const std::ptrdiff_t count = std::ssize(numeric_patterns());
  return pattern < count;
}

}  // namespace oddline
