cmake_minimum_required(VERSION 3.25)
project(knap_example LANGUAGES CXX)

find_package(knap REQUIRED)
knap_add_python_module(knap_example knap_example.cpp)
