#include "http/certificate.h"

#include <boost/asio/ssl/context.hpp>

#include "base/crypto.h"
#include "base/log.h"

namespace postern {
namespace {

using TlsContext = boost::asio::ssl::context;

constexpr size_t kLargestPem = 1 << 20;

std::shared_ptr<TlsContext> modernContext() {
  auto context = std::make_shared<TlsContext>(TlsContext::tls_server);
  SSL_CTX* handle = context->native_handle();
  SSL_CTX_set_min_proto_version(handle, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(handle, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(handle, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(handle, SSL_SESS_CACHE_OFF);  // Tickets cost no memory.
  // Without this, OpenSSL would ask for an encrypted key's passphrase on the terminal.
  context->set_password_callback([](size_t, TlsContext::password_purpose) { return ""; });
  return context;
}

}  // namespace

Result<std::unique_ptr<Certificate>> Certificate::open(Path chain_file, Path key_file) {
  auto certificate = std::make_unique<Certificate>(std::move(chain_file), std::move(key_file));
  RETURN_IF_ERROR(certificate->load());
  return certificate;
}

Status Certificate::load() {
  ASSIGN_OR_RETURN(const std::string chain, readFile(chain_file_, kLargestPem));
  ASSIGN_OR_RETURN(const std::string key, readFile(key_file_, kLargestPem));
  std::string digest = sha256(chain) + sha256(key);
  if (digest == digest_) return {};
  auto context = modernContext();
  boost::system::error_code error;
  context->use_certificate_chain(boost::asio::buffer(chain), error);
  if (error || SSL_CTX_get0_certificate(context->native_handle()) == nullptr) {
    return fail(Code::InvalidConfig, "{} holds no usable certificate in PEM form: {}.",
                chain_file_.string(), error.message());
  }
  context->use_private_key(boost::asio::buffer(key), TlsContext::pem, error);
  if (error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
    return fail(Code::InvalidConfig, "{} does not hold the key of {}, unencrypted and in PEM form.",
                key_file_.string(), chain_file_.string());
  }
  digest_ = std::move(digest);
  const std::lock_guard lock(mutex_);
  context_ = std::move(context);
  return {};
}

void Certificate::refresh() {
  const std::string before = digest_;
  const Status loaded = load();
  const std::string fault = loaded ? "" : loaded.error().message;
  if (std::exchange(last_fault_, fault) != fault && !loaded)
    logWarning(fault + " The certificate in use stays.");
  if (digest_ != before)
    logInfo("Took up a new certificate, which expires at " + formatTime(expiresAt()) + ".");
}

std::shared_ptr<TlsContext> Certificate::context() const {
  const std::lock_guard lock(mutex_);
  return context_;
}

Time Certificate::expiresAt() const {
  const auto current = context();
  std::tm end{};
  ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(current->native_handle())), &end);
  return Time(std::chrono::seconds(timegm(&end)));
}

}  // namespace postern
