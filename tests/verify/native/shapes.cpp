#include "shapes.hpp"

#include <iostream>

using namespace geometry;

int main(int argc, char **)
{
    Shapes shapes;
    shapes.push_back(std::make_unique<Square<int>>(argc));
    shapes.push_back(std::make_unique<Square<float>>(2.5f));
    double (Sized::*measure)() const = &Sized::area;
    double limit = (*shapes.back().*measure)();
    try {
        for (const auto &[name, area] : survey(shapes, [&](double a) { return a <= limit; }))
            std::cout << name << ' ' << area << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
    return Square<int>::made;
}
