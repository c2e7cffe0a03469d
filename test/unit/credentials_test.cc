#include "base/credentials.h"

#include <gtest/gtest.h>

namespace heapcensus::test {
namespace {

TEST(Credentials, AreMaskedByTheirShape) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mongodb://root:p/a@ss@db/x", "mongodb://(masked)@db/x"},
      {"jdbc:oracle:thin:scott/tiger@db:1521", "jdbc:oracle:thin:(masked)@db:1521"},
      {"jdbc:h2:mem:x;user=sa;password=hunter2;x=1", "jdbc:h2:mem:x;user=sa;password=(masked);x=1"},
      {R"({"api_key": "a b", "id": 7})", R"x({"api_key": "(masked)", "id": 7})x"},
      {"Bearer hunter4", "Bearer (masked)"},
      {"Cookie: a=b; c=d", "Cookie: (masked)"},
      {"eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.", "(masked)"},
      {"8F2A61C0D4E97B35A1C8F06D2B7E4A93", "(masked)"},
      {"-----BEGIN RSA PRIVATE KEY-----\nabc", "(masked)"}};
  for (const auto& [text, masked] : cases) EXPECT_EQ(WithoutCredentials(text), masked);
}

TEST(Credentials, LeaveUsualValuesAlone) {
  for (const char* text :
       {"", "tenant-17", "https://example.org/a@b", "alice@example.org", "basic plan for teams",
        "123e4567-e89b-12d3-a456-426614174000", "AbstractSingletonProxyFactoryBean2", "password="})
    EXPECT_EQ(WithoutCredentials(text), text);
}

TEST(Credentials, AreKnownByNamesInAnySpelling) {
  for (const char* name : {"db.password", "API_KEY", "X-Auth", "Authorization", "JSESSIONID"})
    EXPECT_TRUE(IsSecretName(name)) << name;
  for (const char* name : {"author", "key", "name"}) EXPECT_FALSE(IsSecretName(name)) << name;
}

}  // namespace

}  // namespace heapcensus::test
