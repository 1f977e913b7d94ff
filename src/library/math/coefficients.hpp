// Written by scripts/derive_coefficients.py. Polynomials start at the constant term.
#pragma once

#include <array>

namespace knap::library::math {

template <class T>
struct Derived;

// clang-format off
// NOLINTBEGIN(modernize-use-std-numbers)
template <>
struct Derived<float> {
  /// In parts.
  static constexpr std::array ln_2{
      0x1.62e4p-1F, 0x1.7f7d1cp-20F};
  /// In parts.
  static constexpr std::array log10_2{
      0x1.3442p-2F, -0x1.95ec1p-19F};
  /// In parts.
  static constexpr std::array log2_e{
      0x1.715476p+0F, 0x1.4ae0cp-26F};
  /// In parts.
  static constexpr std::array log10_e{
      0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
  /// In parts.
  static constexpr std::array half_pi{
      0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
  /// In parts.
  static constexpr std::array two_thirds{
      0x1.555556p-1F, -0x1.555556p-26F};
  /// In parts.
  static constexpr std::array one_less_euler{
      0x1.b0ee6p-2F, 0x1.c824f4p-28F};
  /// In parts.
  static constexpr std::array half_log_2_pi{
      0x1.d67f1cp-1F, 0x1.0c97d6p-26F};
  /// exp(x) = 1 + x + x^2 P(x), to 2^-26.1.
  static constexpr std::array exp{
      0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555716p-5F, 0x1.12279ep-7F, 0x1.6b7372p-10F};
  /// log(1 + x) = x + x^2 P(x), to 2^-27.8.
  static constexpr std::array log{
      -0x1.fffff8p-2F, 0x1.55555p-2F, -0x1.000432p-2F, 0x1.99a418p-3F, -0x1.5425b4p-3F,
      0x1.226e12p-3F, -0x1.0f40b2p-3F, 0x1.086166p-3F, -0x1.384304p-4F};
  /// log((1 + x) / (1 - x)) = 2 x + 2/3 x^3 + x^5 P(x^2), to 2^-36.8.
  static constexpr std::array wide_log{
      0x1.999ap-2F, 0x1.24527ep-2F, 0x1.dfa1b8p-3F};
  /// sin(x) = x + x^3 P(x^2), to 2^-27.8.
  static constexpr std::array sin{
      -0x1.555544p-3F, 0x1.1106d6p-7F, -0x1.992462p-13F};
  /// cos(x) = 1 + x^2 P(x^2), to 2^-32.9.
  static constexpr std::array cos{
      -0x1p-1F, 0x1.55554ap-5F, -0x1.6c0c1ep-10F, 0x1.99e334p-16F};
  /// asin(x) = x + x^3 P(x^2), to 2^-27.6.
  static constexpr std::array asin{
      0x1.5555c8p-3F, 0x1.330206p-4F, 0x1.747b72p-5F, 0x1.8c415ap-6F, 0x1.5959aap-5F};
  /// atan(x) = x + x^3 P(x^2), to 2^-25.8.
  static constexpr std::array atan{
      -0x1.5554dcp-2F, 0x1.9978eep-3F, -0x1.230abp-3F, 0x1.b4dfdcp-4F, -0x1.3553f6p-4F,
      0x1.61f768p-5F, -0x1.0c243p-6F, 0x1.7ec274p-9F};
  /// sinh(x) = x + x^3 P(x^2), to 2^-25.3.
  static constexpr std::array sinh{
      0x1.555598p-3F, 0x1.10f768p-7F, 0x1.ab3fdp-13F};
  /// tanh(x) = x + x^3 P(x^2), to 2^-27.7.
  static constexpr std::array tanh{
      -0x1.555532p-2F, 0x1.110704p-3F, -0x1.b838ap-5F, 0x1.5211c4p-6F, -0x1.758facp-8F};
  /// erf(x) = x + x P(x^2), to 2^-29.3.
  static constexpr std::array erf{
      0x1.06eba8p-3F, -0x1.81273ep-2F, 0x1.ce2cf2p-4F, -0x1.b7f88cp-6F, 0x1.54017p-8F,
      -0x1.a3d7ecp-11F, 0x1.4916f2p-14F};
  /// erf(1 + x) = 1 - exp(P(x)), to 2^-25.8.
  static constexpr std::array erf_tail{
      -0x1.d97fcp+0F, -0x1.51c972p+1F, -0x1.afb9e4p-1F, -0x1.50565cp-5F, 0x1.28ca58p-7F,
      -0x1.3054eep-10F};
  /// erfc(x) = exp(P((x - 2) / (x + 2)) - x^2) / (x + 2), to 2^-26.9.
  static constexpr std::array erfc{
      0x1.5dd968p-6F, -0x1.5864bp-1F, 0x1.83d4d8p-5F, 0x1.8028fap-5F, -0x1.4335f2p-7F,
      -0x1.20c748p-7F, 0x1.c0980ep-10F, 0x1.2ab7fap-9F, -0x1.a42976p-15F, -0x1.075464p-11F,
      -0x1.126dp-13F};
  /// 1 / cbrt(x), as a first guess, to 2^-8.4.
  static constexpr std::array inverse_cbrt{
      0x1.6cc0f4p+0F, -0x1.316c8ap-1F, 0x1.a1427p-3F, -0x1.3c1c8ap-5F, 0x1.e41364p-9F,
      -0x1.2415b8p-13F};
  /// sqrt(2) erfinv(x) = x P(w - 3), where w = -log(1 - x^2), to 2^-23.7.
  static constexpr std::array quantile{
      0x1.25e47cp+1F, 0x1.5deb1p-2F, -0x1.09f088p-7F, -0x1.36049ep-10F, 0x1.220a7cp-12F,
      -0x1.2cbabp-16F, -0x1.6a018cp-19F, 0x1.4f4e66p-21F, -0x1.27ab02p-28F, -0x1.ec5e5ep-28F};
  /// sqrt(2) erfinv(x) = x P(sqrt(w) - 4), to 2^-24.7.
  static constexpr std::array quantile_tail{
      0x1.5b899ep+2F, 0x1.6d79bep+0F, 0x1.d15748p-10F, -0x1.4249dp-10F, 0x1.0142e4p-11F,
      -0x1.3cfcb6p-13F, 0x1.2d9d18p-16F, -0x1.5b8b9p-14F, 0x1.ae011ep-15F};
  /// lgamma(2 + x) = x (1 - euler) + x^2 P(x), to 2^-25.9.
  static constexpr std::array log_gamma{
      0x1.4a34dp-2F, -0x1.13e0b4p-4F, 0x1.512b9ap-6F, -0x1.e2f118p-8F, 0x1.7be68p-9F,
      -0x1.565bb8p-10F, 0x1.1334bp-11F};
  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-31.9.
  static constexpr std::array stirling{
      0x1.555554p-4F, -0x1.6bf4ecp-9F, 0x1.8844cp-11F};
  /// log(sin(pi x) / (pi x)) = x^2 P(x^2), to 2^-28.3.
  static constexpr std::array log_sinc{
      -0x1.a51a5ap+0F, -0x1.151a4ap-1F, -0x1.59dc94p-2F, -0x1.10bd8ap-2F, -0x1.d8895ap-4F,
      -0x1.856762p-2F};
  /// The bits of 2 / pi after the point.
  static constexpr std::array two_over_pi{
      0xa2f9836eU, 0x4e441529U, 0xfc2757d1U, 0xf534ddc0U, 0xdb629599U, 0x3c439041U, 0xfe5163abU};
};

template <>
struct Derived<double> {
  /// In parts.
  static constexpr std::array ln_2{
      0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
  /// In parts.
  static constexpr std::array log10_2{
      0x1.34413509f78p-2, 0x1.fef311f12b358p-46};
  /// In parts.
  static constexpr std::array log2_e{
      0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
  /// In parts.
  static constexpr std::array log10_e{
      0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  /// In parts.
  static constexpr std::array half_pi{
      0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  /// In parts.
  static constexpr std::array two_thirds{
      0x1.5555555555555p-1, 0x1.5555555555555p-55};
  /// In parts.
  static constexpr std::array one_less_euler{
      0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58};
  /// In parts.
  static constexpr std::array half_log_2_pi{
      0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};
  /// exp(x) = 1 + x + x^2 P(x), to 2^-55.5.
  static constexpr std::array exp{
      0x1.0000000000005p-1, 0x1.555555555553fp-3, 0x1.5555555552109p-5, 0x1.11111111177e4p-7,
      0x1.6c16c17f30f9cp-10, 0x1.a01a017d86295p-13, 0x1.a019a698bdfafp-16, 0x1.71de747ac0bfep-19,
      0x1.28a29a85b5c8ep-22, 0x1.ae8b7a66b648fp-26};
  /// log(1 + x) = x + x^2 P(x), to 2^-56.7.
  static constexpr std::array log{
      -0x1.0000000000003p-1, 0x1.5555555555519p-2, -0x1.fffffffffdec8p-3, 0x1.99999999a1d76p-3,
      -0x1.55555556e3f3dp-3, 0x1.2492492228e56p-3, -0x1.fffffef591117p-4, 0x1.c71c71e190dap-4,
      -0x1.9999c93b554cdp-4, 0x1.745d445bf8306p-4, -0x1.55506f6ccff3dp-4, 0x1.3b0ad080d0bbap-4,
      -0x1.24dc925d6a598p-4, 0x1.11d820a613a07p-4, -0x1.fb6a0c4befdd6p-5, 0x1.cfb3674c8bde1p-5,
      -0x1.d1694907473ep-5, 0x1.0b5fcbef67e27p-4, -0x1.eb38e7ae75d75p-5, 0x1.abb06ac2c4a3dp-6};
  /// log((1 + x) / (1 - x)) = 2 x + 2/3 x^3 + x^5 P(x^2), to 2^-66.3.
  static constexpr std::array wide_log{
      0x1.9999999999b31p-2, 0x1.2492492457b69p-2, 0x1.c71c722d9477bp-3, 0x1.745ce9d2c7618p-3,
      0x1.3b1eef2a56bcfp-3, 0x1.0f7f9ddc1c409p-3, 0x1.0e4585b7c5aa1p-3};
  /// sin(x) = x + x^3 P(x^2), to 2^-57.8.
  static constexpr std::array sin{
      -0x1.5555555555547p-3, 0x1.111111110f5c9p-7, -0x1.a01a019bbe991p-13, 0x1.71de353166913p-19,
      -0x1.ae5e30038c00ap-26, 0x1.5d8372699a62cp-33};
  /// cos(x) = 1 + x^2 P(x^2), to 2^-63.6.
  static constexpr std::array cos{
      -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14c2fp-10, 0x1.a01a019c34c9ep-16,
      -0x1.27e4f7b3d69e5p-22, 0x1.1ee9b398f41e8p-29, -0x1.8f9260122079ep-37};
  /// asin(x) = x + x^3 P(x^2), to 2^-55.9.
  static constexpr std::array asin{
      0x1.555555555539p-3, 0x1.333333336e803p-4, 0x1.6db6db427b0c4p-5, 0x1.f1c72c38b24f9p-6,
      0x1.6e89f4479c1c7p-6, 0x1.1c6be12efefb4p-6, 0x1.c6fdcb2df2184p-7, 0x1.8ec2bd21bcfedp-7,
      0x1.abd18685ac2fdp-8, 0x1.3ff32e1d87209p-6, -0x1.09d0d63ca676dp-6, 0x1.056ca2091568fp-5};
  /// atan(x) = x + x^3 P(x^2), to 2^-55.0.
  static constexpr std::array atan{
      -0x1.555555555544bp-2, 0x1.999999998402dp-3, -0x1.2492491f9fab9p-3, 0x1.c71c709daa7adp-4,
      -0x1.745d022ac80d1p-4, 0x1.3b12b2acd9c5ap-4, -0x1.11089b69e4381p-4, 0x1.e178074003cd1p-5,
      -0x1.ad327e71c1e7ap-5, 0x1.7ee34af14db94p-5, -0x1.4f43a8d3b7823p-5, 0x1.17135a5a0d1ap-5,
      -0x1.a7201cb8ad14cp-6, 0x1.1625b575ee1fbp-6, -0x1.2cedac4a18f32p-7, 0x1.f957b59d13e0ep-9,
      -0x1.311aaf34da834p-10, 0x1.d39ef5a3d7999p-13, -0x1.53ce61beb6509p-16};
  /// sinh(x) = x + x^3 P(x^2), to 2^-61.5.
  static constexpr std::array sinh{
      0x1.5555555555556p-3, 0x1.111111111103fp-7, 0x1.a01a01a031b1fp-13, 0x1.71de3a40377dcp-19,
      0x1.ae646b66196b4p-26, 0x1.6118d5fb0c01p-33, 0x1.b53188507fe3p-41};
  /// tanh(x) = x + x^3 P(x^2), to 2^-56.4.
  static constexpr std::array tanh{
      -0x1.55555555554ffp-2, 0x1.111111110aca4p-3, -0x1.ba1ba1b504d0cp-5, 0x1.664f477aa2f55p-6,
      -0x1.226e162719e8p-7, 0x1.d6cf2785ec26p-9, -0x1.7d689e50c3306p-10, 0x1.3365f62e1e5d3p-11,
      -0x1.df54a657adb69p-13, 0x1.438f67c8510bep-14, -0x1.0da40814c39b4p-16};
  /// erf(x) = x + x P(x^2), to 2^-56.0.
  static constexpr std::array erf{
      0x1.06eba8214db68p-3, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408dp-4, -0x1.b82ce311ee02ep-6,
      0x1.565bccf7e1689p-8, -0x1.c02db0146ce36p-11, 0x1.f9a2b750476f6p-14, -0x1.f4ca1ffd5eb4ap-17,
      0x1.b97e4105d3deap-20, -0x1.5bfe62bc3b606p-23, 0x1.d6e35648f5c1dp-27, -0x1.ab142f91f1e08p-31};
  /// erf(1 + x) = 1 - exp(P(x)), to 2^-54.5.
  static constexpr std::array erf_tail{
      -0x1.d97fbf27aa2a2p+0, -0x1.51c9b0006c1adp+1, -0x1.afabc11a30b43p-1, -0x1.5477f09233b4fp-5,
      0x1.48c9d23a99a6bp-7, -0x1.033f399142039p-9, 0x1.f1a7f0835cec8p-13, 0x1.b9e7fb6bf1659p-16,
      -0x1.c9beaac0543ccp-16, 0x1.4882d7889b09cp-17, -0x1.2e787178676a9p-19,
      0x1.3d870abc29eb7p-22, 0x1.24b6fd37487ffp-27, -0x1.e25d95408e22bp-27, 0x1.bd25b0cd6ef1ap-29,
      -0x1.93c49ed053a44p-32, 0x1.364a47f4436d1p-36};
  /// erfc(x) = exp(P((x - 2) / (x + 2)) - x^2) / (x + 2), to 2^-54.4.
  static constexpr std::array erfc{
      0x1.5dd960c996635p-6, -0x1.5864b151b8574p-1, 0x1.83d61c5240c79p-5, 0x1.802b39089c7a4p-5,
      -0x1.43821ef95e4bdp-7, -0x1.212cf3400657dp-7, 0x1.cd1808089d4ffp-10, 0x1.337868355b2aep-9,
      -0x1.32b387e5826cep-13, -0x1.6133ac0e6ef19p-11, -0x1.8929970f78a5ap-14,
      0x1.6d8adbb950609p-13, 0x1.2b85c648b9b55p-14, -0x1.0a53d45bcdc5cp-15, -0x1.fb0df1c3ca12p-16,
      -0x1.1d90d19778ebfp-23, 0x1.21e952cf53e27p-17, 0x1.8be47801f01b8p-19,
      -0x1.74e5c74d8b0c9p-20, -0x1.544a778795ebp-20, -0x1.b5fda6ae04702p-25,
      0x1.2c9e3bd743fbep-22, 0x1.519eb3db91ff9p-24, -0x1.d5df096000a93p-26, -0x1.a7889e81ebdf1p-27};
  /// 1 / cbrt(x), as a first guess, to 2^-8.4.
  static constexpr std::array inverse_cbrt{
      0x1.6cc0f4014afa6p+0, -0x1.316c89352fb8p-1, 0x1.a1426ce355012p-3, -0x1.3c1c868cd7fc7p-5,
      0x1.e4135d8edd1fp-9, -0x1.2415b45dd3f16p-13};
  /// sqrt(2) erfinv(x) = x P(w - 3), where w = -log(1 - x^2), to 2^-52.4.
  static constexpr std::array quantile{
      0x1.25e47a9d5da59p+1, 0x1.5deb0f5218a9bp-2, -0x1.09e91f88fdd94p-7, -0x1.35fee3cbf42bp-10,
      0x1.21422adf449bp-12, -0x1.2db79047fcc88p-16, -0x1.4bcaee6975cd2p-19, 0x1.55a6c5d0ff916p-21,
      -0x1.1fc555bb557f3p-25, -0x1.09a8e135b2567p-27, 0x1.afcf45a852858p-30,
      -0x1.87155fc4e2b0bp-35, -0x1.af2d37f4a535ap-36, 0x1.0cf26d6326d79p-38,
      0x1.55336e23132abp-47, -0x1.552eec9b8d7fcp-44, 0x1.3f723410bd409p-47, 0x1.1c7ef177cb8b5p-51,
      -0x1.fee5da7a8691dp-53, 0x1.7ebb1876fe914p-57, 0x1.6fcf762d77fcdp-59,
      -0x1.064912c7c947bp-62, -0x1.e3fe3ff75a6cdp-68};
  /// sqrt(2) erfinv(x) = x P(sqrt(w) - 4), to 2^-53.3.
  static constexpr std::array quantile_tail{
      0x1.5b899d5044f82p+2, 0x1.6d79c0b5a857ep+0, 0x1.d30f663daa207p-10, -0x1.4228c45f54478p-10,
      0x1.dbf2941cc23d3p-12, -0x1.5d90db84236aep-13, 0x1.4a3e6dbe51b7dp-14,
      -0x1.8223e29c946acp-15, 0x1.bb063bc77b584p-16, -0x1.a55d9b9172192p-17,
      0x1.1e2142fc992ebp-18, -0x1.3bb21448f2dbbp-21, -0x1.a164205331f4fp-22,
      0x1.6b1452398ad33p-22, -0x1.1c29bd38348f1p-23, 0x1.6b4655b66445bp-26, 0x1.095a97c69f5d2p-27,
      -0x1.c541e27f6ecf2p-28, 0x1.29aef577acd85p-29, -0x1.efb4556a68d39p-33,
      -0x1.2ab0990604c84p-33, 0x1.65bfbd2bbf526p-34, -0x1.6bb8b6cf30b43p-36,
      0x1.2886cb99d7ff2p-40, 0x1.51e6509dd2d86p-40, -0x1.10678548d1a58p-41, 0x1.a6de382d13be1p-44,
      -0x1.611696e71211ap-47, 0x1.fc77614c5b276p-52};
  /// lgamma(2 + x) = x (1 - euler) + x^2 P(x), to 2^-56.7.
  static constexpr std::array log_gamma{
      0x1.4a34cc4a60fa5p-2, -0x1.13e001a557599p-4, 0x1.51322ac7d92d3p-6, -0x1.e404fc21c7c3dp-8,
      0x1.7add6eac463f3p-9, -0x1.38ac5c046fae3p-10, 0x1.0b36b0064ca9cp-11, -0x1.d3fd67271fd4ap-13,
      0x1.a127854ead1dep-14, -0x1.78d9667c3d1f7p-15, 0x1.581140299c7adp-16,
      -0x1.3d4518540da79p-17, 0x1.258cd6dec5b1dp-18, -0x1.09474cb808a9ep-19,
      0x1.fad2837df790cp-21, -0x1.36dabe51bdb86p-21, 0x1.1303d9669ca7dp-22};
  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-57.3.
  static constexpr std::array stirling{
      0x1.5555555555537p-4, -0x1.6c16c16b27eap-9, 0x1.a019fd563a65cp-11, -0x1.381147217d253p-11,
      0x1.b8b2ccef702ddp-11, -0x1.e9beebf2a21b3p-10, 0x1.53490c04f9e6bp-8, -0x1.62980b5e10d15p-7};
  /// log(sin(pi x) / (pi x)) = x^2 P(x^2), to 2^-55.9.
  static constexpr std::array log_sinc{
      -0x1.a51a662530813p+0, -0x1.151322ac73d9fp-1, -0x1.5b40cb183b07cp-2, -0x1.010b34f1636fp-2,
      -0x1.9a02536452518p-3, -0x1.5561d9d8edc8ep-3, -0x1.251322d8a49eap-3, -0x1.f6bdba5c1b1bep-4,
      -0x1.025892040ec6bp-3, -0x1.fd0f8f217c359p-6, -0x1.35437304f7734p-2, 0x1.44e5b2d5cc545p-2,
      -0x1.dd5989c8f1931p-2};
  /// The bits of 2 / pi after the point.
  static constexpr std::array two_over_pi{
      0xa2f9836eU, 0x4e441529U, 0xfc2757d1U, 0xf534ddc0U, 0xdb629599U, 0x3c439041U, 0xfe5163abU,
      0xdebbc561U, 0xb7246e3aU, 0x424dd2e0U, 0x06492eeaU, 0x09d1921cU, 0xfe1deb1cU, 0xb129a73eU,
      0xe88235f5U, 0x2ebb4484U, 0xe99c7026U, 0xb45f7e41U, 0x3991d639U, 0x835339f4U, 0x9c845f8bU,
      0xbdf9283bU, 0x1ff897ffU, 0xde05980fU, 0xef2f118bU, 0x5a0a6d1fU, 0x6d367ecfU, 0x27cb09b7U,
      0x4f463f66U, 0x9e5fea2dU, 0x7527bac7U, 0xebe5f17bU, 0x3d0739f7U, 0x8a5292eaU, 0x6bfb5fb1U,
      0x1f8d5d08U, 0x56033046U, 0xfc7b6babU};
};
// NOLINTEND(modernize-use-std-numbers)
// clang-format on

}  // namespace knap::library::math
