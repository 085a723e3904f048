// dlib's krls on rows of 16 inputs and a target, as raw doubles.
// Usage: dlib_krls FILE TRAIN SIGMA THRESHOLD. Prints the seconds, the centres and the test MSE.
#include <dlib/svm/kernel.h>
#include <dlib/svm/krls.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

int main(int count, char **words) {
    if (count != 5)
        return 2;
    using sample = dlib::matrix<double, 16, 1>;
    using kernel = dlib::radial_basis_kernel<sample>;
    std::vector<sample> x;
    std::vector<double> y;
    std::ifstream file(words[1], std::ios::binary);
    for (double row[17]; file.read(reinterpret_cast<char *>(row), sizeof row);) {
        x.emplace_back(dlib::mat(row, 16));
        y.push_back(row[16]);
    }
    const size_t train = std::stoul(words[2]);
    const double sigma = std::stod(words[3]);
    dlib::krls<kernel> learner(kernel(0.5 / (sigma * sigma)), std::stod(words[4]));

    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < train; i++)
        learner.train(x[i], y[i]);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    double squares = 0;
    for (size_t i = train; i < y.size(); i++)
        squares += std::pow(learner(x[i]) - y[i], 2);
    std::cout.precision(17);
    std::cout << elapsed.count() << ' ' << learner.dictionary_size() << ' '
              << squares / static_cast<double>(y.size() - train) << '\n';
}
