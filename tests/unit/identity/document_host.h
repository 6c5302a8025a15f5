#pragma once

#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "support/basics.h"

namespace postern {

/// An HTTPS server on loopback, with a certificate of its own for "localhost".
class DocumentHost {
 public:
  DocumentHost() {
    std::signal(SIGPIPE, SIG_IGN);
    makeCertificate();
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_, generic, size) != 0 || ::listen(listener_, 16) != 0 ||
        ::getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::thread([this] {
      for (int peer = 0; (peer = ::accept(listener_, nullptr, nullptr)) >= 0;) {
        ++connections;
        workers_.emplace_back([this, peer] { answer(peer); });
      }
    });
  }
  DocumentHost(const DocumentHost&) = delete;
  ~DocumentHost() {
    release();
    ::shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    for (std::thread& worker : workers_) worker.join();
    ::close(listener_);
  }

  std::string url(const std::string& path, const std::string& host = "localhost") const {
    return fmt::format("https://{}:{}{}", host, port_, path);
  }
  std::string caFile() const { return folder_.path() / "ca.pem"; }

  /// `head` is the status, then any header lines. A path with no answer waits for `release`.
  void serve(const std::string& path, const std::string& body, const std::string& head = "200 OK") {
    const std::lock_guard lock(mutex_);
    answers_[path] =
        fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\n\r\n{}", head, body.size(), body);
  }
  void awaitStalled(int requests) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stalled_ >= requests; });
  }
  void release() {
    const std::lock_guard lock(mutex_);
    released_ = true;
    changed_.notify_all();
  }

  std::atomic<int> connections = 0;

 private:
  void makeCertificate() {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"),
                                                                  EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
    X509_NAME* name = X509_get_subject_name(certificate.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>("localhost"), -1, -1, 0);
    X509_set_issuer_name(certificate.get(), name);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3'600);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3'600);
    X509_set_pubkey(certificate.get(), key.get());
    X509_sign(certificate.get(), key.get(), EVP_sha256());
    SSL_CTX_use_certificate(tls_.get(), certificate.get());
    SSL_CTX_use_PrivateKey(tls_.get(), key.get());
    const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(caFile().c_str(), "w"),
                                                         BIO_free);
    PEM_write_bio_X509(file.get(), certificate.get());
  }

  void answer(int peer) {
    const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(tls_.get()), SSL_free);
    SSL_set_fd(tls.get(), peer);
    std::string request(4'096, '\0');
    if (SSL_accept(tls.get()) == 1 &&
        SSL_read(tls.get(), request.data(), int(request.size())) > 0) {
      const std::string text = answerFor(split(request, ' ').at(1));
      SSL_write(tls.get(), text.data(), int(text.size()));
    }
    ::close(peer);
  }

  std::string answerFor(const std::string& path) {
    std::unique_lock lock(mutex_);
    if (answers_.contains(path)) return answers_[path];
    ++stalled_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return released_; });
    return "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";
  }

  TempFolder folder_;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{SSL_CTX_new(TLS_server_method()),
                                                         SSL_CTX_free};
  int listener_ = ::socket(AF_INET, SOCK_STREAM, 0);
  int port_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::string> answers_;
  int stalled_ = 0;
  bool released_ = false;
  std::thread acceptor_;
  std::vector<std::thread> workers_;
};

}  // namespace postern
