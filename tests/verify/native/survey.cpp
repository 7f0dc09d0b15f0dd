#include <algorithm>
#include <stdexcept>

#include "shapes.hpp"

std::map<std::string, double> geometry::survey(const Shapes &shapes,
                                               std::function<bool(double)> accept)
{
    std::vector<double> areas{Square<int>(2).area()};
    std::map<std::string, double> totals;
    for (const auto &shape : shapes) {
        if (!accept(shape->area()))
            throw std::range_error(shape->name);
        areas.push_back(totals[shape->name] += shape->area());
    }
    std::sort(areas.begin(), areas.end(), [](double a, double b) { return a > b; });
    totals["largest"] = areas.front();
    return totals;
}
