// Boost.Math's function for each target that it has. serving.py gives the protocol.

// The targets' conventions: an overflow is infinite, and a discrete quantile is rounded up.
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_DISCRETE_QUANTILE_POLICY integer_round_up

#include <boost/math/distributions.hpp>
#include <boost/math/special_functions/hypergeometric_1F1.hpp>
#include <boost/version.hpp>
#include <cstdio>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>

using namespace boost::math;
using X = const double*;

std::map<std::string, std::function<double(X)>> functions = {
    {"erfc", [](X x) { return boost::math::erfc(x[0]); }},
    {"gammaln", [](X x) { return boost::math::lgamma(x[0]); }},
    {"digamma", [](X x) { return digamma(x[0]); }},
    {"hyp1f1", [](X x) { return hypergeometric_1F1(x[0], x[1], x[2]); }},
    {"betainc", [](X x) { return ibeta(x[0], x[1], x[2]); }},
    {"betaincc", [](X x) { return ibetac(x[0], x[1], x[2]); }},
    {"betaincinv", [](X x) { return ibeta_inv(x[0], x[1], x[2]); }},
    {"betainccinv", [](X x) { return ibetac_inv(x[0], x[1], x[2]); }},
    {"gammainc", [](X x) { return gamma_p(x[0], x[1]); }},
    {"gammaincc", [](X x) { return gamma_q(x[0], x[1]); }},
    {"gammaincinv", [](X x) { return gamma_p_inv(x[0], x[1]); }},
    {"gammainccinv", [](X x) { return gamma_q_inv(x[0], x[1]); }},
};

template <class Law>
void add(const std::string& family, const std::string& density, Law law) {
  functions[family + "_" + density] = [=](X x) { return pdf(law(x + 1), x[0]); };
  functions[family + "_cdf"] = [=](X x) { return cdf(law(x + 1), x[0]); };
  functions[family + "_sf"] = [=](X x) { return cdf(complement(law(x + 1), x[0])); };
  functions[family + "_ppf"] = [=](X x) { return quantile(law(x + 1), x[0]); };
  functions[family + "_isf"] = [=](X x) { return quantile(complement(law(x + 1), x[0])); };
  if (family == "norm") return;
  functions[family + "_mean"] = [=](X x) { return mean(law(x)); };
  functions[family + "_var"] = [=](X x) { return variance(law(x)); };
  functions[family + "_std"] = [=](X x) { return standard_deviation(law(x)); };
  functions[family + "_skewness"] = [=](X x) { return skewness(law(x)); };
  functions[family + "_kurtosis"] = [=](X x) { return kurtosis_excess(law(x)); };
}

unsigned count(double x) {
  if (x < 0 || x > std::numeric_limits<unsigned>::max()) throw std::range_error("not an unsigned");
  return x;
}

int main() {
  add("beta", "pdf", [](X x) { return beta_distribution<>(x[0], x[1]); });
  add("gamma", "pdf", [](X x) { return gamma_distribution<>(x[0]); });
  add("chi2", "pdf", [](X x) { return chi_squared(x[0]); });
  add("norm", "pdf", [](X) { return normal(); });
  add("t", "pdf", [](X x) { return students_t(x[0]); });
  add("f", "pdf", [](X x) { return fisher_f(x[0], x[1]); });
  add("binom", "pmf", [](X x) { return binomial(x[0], x[1]); });
  add("poisson", "pmf", [](X x) { return poisson(x[0]); });
  add("nb", "pmf", [](X x) { return negative_binomial(x[0], x[1]); });
  add("hypergeom", "pmf", [](X x) { return hypergeometric(count(x[1]), count(x[2]), count(x[0])); });

  std::printf("%d.%d\n", BOOST_VERSION / 100000, BOOST_VERSION / 100 % 1000);
  for (const auto& entry : functions) std::printf("%s ", entry.first.c_str());
  std::cout << std::endl;
  for (std::string line, name; std::getline(std::cin, line); std::cout << std::endl) {
    std::istringstream words(line);
    words >> name;
    std::vector<double> x;
    for (std::string word; words >> word;) x.push_back(std::strtod(word.c_str(), nullptr));
    try {
      std::printf("%a", functions.at(name)(x.data()));
    } catch (const std::exception& error) {
      std::string message = error.what();
      std::replace(message.begin(), message.end(), '\n', ' ');
      std::cout << message;
    }
  }
}
