// Ordinary C++. Two units include this, so the linker has duplicates of inline functions to drop.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace geometry
{

struct Empty {
};

struct Named {
    virtual ~Named() = default;
    std::string name = "shape";
};

struct Sized : virtual Named {
    virtual double area() const = 0;
};

struct Tinted : virtual Named {
    char tint = 'r';
};

template <typename T> struct Square : Empty, Sized, Tinted {
    explicit Square(T side) : side(side)
    {
    }

    double area() const override
    {
        return side * side;
    }

    T side;
    static inline int made = 0;
};

using Shapes = std::vector<std::unique_ptr<Sized>>;

std::map<std::string, double> survey(const Shapes &shapes, std::function<bool(double)> accept);

} // namespace geometry
