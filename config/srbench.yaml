# The default search on 43 of SRBench's black-box tables (La Cava et al., 2021), by SRBench's protocol and with its seeds.
# `python -m benchmarks.srbench` then ranks the results beside the 21 published methods.
name: srbench
split: srbench
seeds: [23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020]

problems:
  - 1027_ESL
  - 1030_ERA
  - 1193_BNG_lowbwt
  - 1203_BNG_pwLinear
  - 197_cpu_act
  - 207_autoPrice
  - 210_cloud
  - 225_puma8NH
  - 229_pwLinear
  - 344_mv
  - 503_wind
  - 522_pm10
  - 529_pollen
  - 547_no2
  - 560_bodyfat
  - 564_fried
  - 579_fri_c0_250_5
  - 583_fri_c1_1000_50
  - 588_fri_c4_1000_100
  - 591_fri_c1_100_10
  - 594_fri_c2_100_5
  - 597_fri_c2_500_5
  - 601_fri_c1_250_5
  - 604_fri_c4_500_10
  - 607_fri_c4_1000_50
  - 611_fri_c3_100_5
  - 615_fri_c4_250_10
  - 618_fri_c3_1000_50
  - 622_fri_c2_1000_50
  - 626_fri_c2_500_50
  - 631_fri_c1_500_5
  - 635_fri_c0_250_10
  - 643_fri_c2_500_25
  - 646_fri_c3_500_10
  - 649_fri_c0_500_5
  - 653_fri_c0_250_25
  - 657_fri_c2_250_10
  - 663_rabe_266
  - 666_rmftsa_ladata
  - 678_visualizing_environmental
  - 690_visualizing_galaxy
  - 695_chatfield_4
  - banana

methods:
  - anneal
